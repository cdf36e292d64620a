// Refusing a job before the kernel would kill it.
#pragma once

#include <string_view>

namespace bumpfit {

/// Throws std::runtime_error if `bytes`, a low estimate of what `what` takes, are more than this
/// process can still have.
void require_memory(double bytes, std::string_view what);

}  // namespace bumpfit
