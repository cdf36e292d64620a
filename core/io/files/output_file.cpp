#include "core/io/files/output_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

#include "core/base/errors.hpp"

namespace bumpfit {

constexpr const char* kDraftExtension = ".bumpfit-draft";

OutputFile::OutputFile(std::filesystem::path file)
    : file_(std::move(file)),
      draft_(file_.parent_path() /
             fmt::format(".{}.{}{}", file_.filename().string(), getpid(), kDraftExtension)),
      descriptor_(open(draft_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail();
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  unlink(draft_.c_str());
}

void OutputFile::flush() {
  for (std::size_t done = 0; done < pending_.size();) {
    const ssize_t count = ::write(descriptor_, pending_.data() + done, pending_.size() - done);
    if (count < 0 && errno != EINTR) fail();
    if (count > 0) done += count;
  }
  pending_.clear();
  // The disk starts on these bytes now, so that finish() has little to wait for.
  sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
}

void OutputFile::finish() {
  if (descriptor_ < 0) return;
  flush();
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail();
  if (close(std::exchange(descriptor_, -1)) != 0) fail();
}

void OutputFile::publish() {
  finish();
  if (std::rename(draft_.c_str(), file_.c_str()) != 0) fail();
}

void OutputFile::fail() const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + file_.string());
}

FolderLock::FolderLock(const std::filesystem::path& folder)
    : descriptor_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return;
    close(descriptor_);
    throw FolderError(folder, "another bumpfit is writing here, so this run must wait");
  }
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == kDraftExtension) std::filesystem::remove(entry.path(), ignored);
  }
}

FolderLock::~FolderLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace bumpfit
