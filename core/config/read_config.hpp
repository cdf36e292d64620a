#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/config/config.hpp"

namespace bumpfit {

/// Changes from the command line, applied in this order.
struct Overrides {
  std::optional<std::string> mesh;
  std::optional<std::string> target;  ///< of the first loss
  std::vector<std::string> assignments;
  std::optional<int> steps;
};

/// Also reads a file of centers, but no mesh or target. Throws InputError.
Config read_config(const std::filesystem::path& file, const Overrides& overrides = {});

}  // namespace bumpfit
