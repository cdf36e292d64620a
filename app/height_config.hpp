// The configs of `init height`.
#pragma once

#include <filesystem>

#include "app/options.hpp"

namespace bumpfit {

/// These return the keys, with `quoted` as the target's name. The first fits bumps to the target.
std::string height_config(const std::filesystem::path& target, const std::string& quoted);
/// This one makes a model to print or carve, and needs a size.
std::string model_config(const InitOptions& given, const std::filesystem::path& target,
                         const std::string& quoted);

}  // namespace bumpfit
