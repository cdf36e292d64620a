// Refusing a job before the kernel would kill it.
#pragma once

#include <string_view>

namespace bumpfit {

/// Throws std::runtime_error if `bytes`, a low estimate of what `what` takes, are more than this
/// process can still have. The message ends with the cure.
void require_memory(double bytes, std::string_view what, std::string_view cure = "use less");

/// Hands freed memory back to the system. Each thread would otherwise keep what it once needed, and
/// the peaks of a job's parts would add up.
void release_free_memory();

}  // namespace bumpfit
