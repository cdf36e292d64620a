// A config's JSON, with the command line's changes applied.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "core/base/errors.hpp"
#include "core/base/node.hpp"

namespace bumpfit {

/// A change cannot be applied. The message starts with its key.
struct OverrideError : InputError {
  using InputError::InputError;
};

class JsonSource final : public Document {
 public:
  /// Allows comments. Broken JSON, a repeated key and absurd nesting throw InputError.
  explicit JsonSource(const std::filesystem::path& file);

  /// Sets "dotted.key", creating objects on the way. An index one past a list's end appends, and
  /// null removes.
  void set(const std::string& key, const nlohmann::json& value);

  /// Applies "dotted.key=JSON". A value that is a bare word counts as a string.
  void assign(const std::string& assignment);

  [[nodiscard]] bool is_overridden(const std::string& key) const override;
  /// A path is relative to the config or, if it came from set(), to the working folder.
  [[nodiscard]] std::string locate(const Node& value) const override;

 private:
  std::vector<std::string> overridden_;
};

}  // namespace bumpfit
