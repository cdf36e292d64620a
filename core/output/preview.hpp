#pragma once

#include <string>

#include "core/output/outcome.hpp"

namespace bumpfit {

/// The bytes of preview.png: target, result and error side by side, then the bumps and the loss.
std::string preview_png(const Job& job, const Outcome& outcome);

}  // namespace bumpfit
