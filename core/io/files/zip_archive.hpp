// A zip file whose members are read by name.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

struct zip;

namespace bumpfit {

/// Failures throw InputError.
class ZipArchive {
 public:
  explicit ZipArchive(std::filesystem::path file);

  /// Names are matched in either case. A member of more than `most` bytes is refused.
  [[nodiscard]] std::string read(const std::string& name, std::uintmax_t most) const;
  [[nodiscard]] bool has(const std::string& name) const;

 private:
  std::filesystem::path file_;
  std::unique_ptr<zip, void (*)(zip*)> archive_;
};

}  // namespace bumpfit
