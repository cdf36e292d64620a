// Refusing a job before the kernel would kill it.
#pragma once

#include <string_view>

namespace bumpfit {

/// Throws std::runtime_error if `bytes`, a low estimate of what `what` takes, are more than this
/// process can still have. The message ends with the cure.
void require_memory(double bytes, std::string_view what, std::string_view cure = "use less");

}  // namespace bumpfit
