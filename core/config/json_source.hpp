// A config's JSON, with the command line's changes applied.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace bumpfit {

class JsonSource {
 public:
  /// Allows comments. Broken JSON, a repeated key and absurd nesting throw InputError.
  explicit JsonSource(const std::filesystem::path& file);

  /// Sets "dotted.key", creating objects on the way. An index one past a list's end appends, and
  /// null removes.
  void set(const std::string& key, const nlohmann::json& value);

  /// "dotted.key=JSON". A value that is a bare word counts as a string.
  void assign(const std::string& assignment);

  /// True if the key or one of its parents came from set().
  [[nodiscard]] bool is_overridden(const std::string& key) const;

  [[nodiscard]] const nlohmann::json& root() const { return root_; }
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }

 private:
  std::filesystem::path file_;
  nlohmann::json root_;
  std::vector<std::string> overridden_;
};

}  // namespace bumpfit
