// One entry of "losses", read and written.
#pragma once

#include "core/config/json_values.hpp"
#include "core/config/node.hpp"

namespace bumpfit {

LossConfig read_loss(const Node& node);

/// Its paths lead from `folder`.
WrittenJson loss_json(const LossConfig& loss, const std::filesystem::path& folder);

}  // namespace bumpfit
