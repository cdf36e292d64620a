// Writes files so that neither a crash nor a second run leaves a broken one.
#pragma once

#include <fmt/compile.h>

#include <filesystem>
#include <string_view>

namespace bumpfit {

/// The file appears whole or not at all: the bytes go to a draft beside it, which publish()
/// renames. If that is never called, the draft is removed and an earlier file stays. Failures throw
/// std::system_error.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path file);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes) {
    pending_.append(bytes);
    if (pending_.size() >= kBlockBytes) flush();
  }

  template <class Format, class... Args>
  void print(const Format& format, const Args&... args) {
    fmt::format_to(fmt::appender(pending_), format, args...);
    if (pending_.size() >= kBlockBytes) flush();
  }

  /// Puts every byte on the disk, so that publish() no longer needs space.
  void finish();
  /// The bytes lie at this path until publish().
  [[nodiscard]] const std::filesystem::path& draft() const { return draft_; }
  [[nodiscard]] std::string name() const { return file_.filename().string(); }
  void publish();

 private:
  /// A block is large enough to make system calls rare, and small enough to stay in the cache.
  static constexpr std::size_t kBlockBytes = std::size_t{1} << 18;

  void flush();
  [[noreturn]] void fail() const;

  std::filesystem::path file_;
  std::filesystem::path draft_;
  int descriptor_;
  fmt::memory_buffer pending_;
};

/// Keeps other runs from writing to a folder. The kernel releases the lock when the process ends,
/// however it ends. A file system without locks gives no protection.
class FolderLock {
 public:
  /// Throws FolderError if another process holds the folder. Removes the drafts of killed runs.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

}  // namespace bumpfit
