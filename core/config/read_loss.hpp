#pragma once

#include "core/config/node.hpp"

namespace bumpfit {

/// One entry of "losses".
LossConfig read_loss(const Node& node);

}  // namespace bumpfit
