#pragma once

#include <filesystem>

namespace bumpfit {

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
