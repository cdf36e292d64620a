// Writing a file that appears whole or not at all.
#pragma once

#include <fmt/compile.h>

#include <filesystem>
#include <string_view>

namespace bumpfit {

/// Writes beside the final name and renames on publish(). Destroyed before that, it leaves
/// nothing behind and any earlier file whole. Failures throw std::system_error.
class OutputFile {
 public:
  static constexpr const char* kDraftExtension = ".bumpfit-draft";

  explicit OutputFile(std::filesystem::path file);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes) {
    pending_.append(bytes);
    if (pending_.size() >= kBlockSize) flush();
  }

  template <class Format, class... Args>
  void print(const Format& format, const Args&... args) {
    fmt::format_to(fmt::appender(pending_), format, args...);
    if (pending_.size() >= kBlockSize) flush();
  }

  /// Puts every byte on the disk, so that publish() no longer needs space.
  void finish();
  /// Where the bytes lie until then.
  [[nodiscard]] const std::filesystem::path& draft() const { return draft_; }
  void publish();

 private:
  static constexpr std::size_t kBlockSize = std::size_t{1} << 18;

  void flush();
  [[noreturn]] void fail() const;

  std::filesystem::path file_;
  std::filesystem::path draft_;
  int descriptor_;
  fmt::memory_buffer pending_;
};

}  // namespace bumpfit
