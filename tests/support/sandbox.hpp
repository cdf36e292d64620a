// A scratch folder, and ways to run the product in it.
#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "core/setup/design.hpp"

namespace bumpfit::test {

/// A test of a GIS format is skipped without it.
inline constexpr bool kHasGdal = BUMPFIT_HAS_GDAL != 0;

/// Under the sanitizers a slow test that judges numbers is skipped if others run the same code.
inline constexpr bool kIsSanitized = BUMPFIT_IS_SANITIZED != 0;

/// For a slow loop whose first input runs all the code that the others do.
template <class T>
std::vector<T> first_if_sanitized(std::initializer_list<T> inputs) {
  return std::vector<T>(inputs.begin(), kIsSanitized ? inputs.begin() + 1 : inputs.end());
}

struct ProgramRun {
  int status;
  std::string out, err;
};

class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  [[nodiscard]] std::filesystem::path path(const std::string& name) const { return root_ / name; }
  /// Returns the file's path.
  std::filesystem::path write(const std::string& name, std::string_view bytes);
  /// Each member is a name and its bytes.
  void write_zip(const std::string& name,
                 const std::vector<std::pair<std::string, std::string>>& members) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] nlohmann::json read_json(const std::string& name) const;
  /// A CSV matrix of height(x, y), with unit spacing from (0, 0).
  void write_heights(const std::string& name, int columns, int rows,
                     const std::function<double(double, double)>& height);

  /// Saves the config as c.json and loads it.
  Design load(const std::string& config, Purpose purpose = Purpose::kApply);
  /// Runs a shell command here, with the program on the path as `bumpfit`.
  ProgramRun shell(const std::string& command);

  Notes notes;

 private:
  std::filesystem::path root_;
};

/// Where the build puts the example configs and assets.
std::filesystem::path examples_folder();

/// The message of the exception that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

}  // namespace bumpfit::test

/// Shows the text when it fails.
#define CHECK_CONTAINS(text, part)                           \
  do {                                                       \
    const std::string whole_text = (text);                   \
    INFO(whole_text, " should contain ", std::string(part)); \
    CHECK(whole_text.find(part) != std::string::npos);       \
  } while (false)
