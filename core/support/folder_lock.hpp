// One writer to a folder at a time.
#pragma once

#include <filesystem>

namespace bumpfit {

/// The kernel lets go when the process ends, however it ends. A file system without locks gives no
/// protection.
class FolderLock {
 public:
  /// Throws InputError if another process holds the folder. Removes the drafts of killed runs.
  explicit FolderLock(const std::filesystem::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

}  // namespace bumpfit
