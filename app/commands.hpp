// One function for each command. Bad input throws InputError.
#pragma once

#include "app/options.hpp"

namespace bumpfit {

/// Runs `optimize` or `apply`.
ExitStatus run_design(const Options& options);
ExitStatus run_init(const Options& options);
ExitStatus run_verify(const Options& options);
ExitStatus run_gradcheck(const Options& options);
ExitStatus run_bench(const Options& options);
ExitStatus run_selfcheck(const Options& options);

}  // namespace bumpfit
