// A zip file whose members are read by name.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

struct zip;

namespace bumpfit {

/// Failures throw InputError.
class ZipArchive {
 public:
  explicit ZipArchive(std::filesystem::path file);

  /// A name in another case matches if none is the same. A member of more than `most` bytes is
  /// refused. Reading may stop after `enough`.
  [[nodiscard]] std::string read(const std::string& name, std::uintmax_t most,
                                 std::size_t enough = SIZE_MAX) const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }

 private:
  std::filesystem::path file_;
  std::unique_ptr<zip, void (*)(zip*)> archive_;
};

}  // namespace bumpfit
