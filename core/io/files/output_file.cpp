#include "core/io/files/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <utility>

namespace bumpfit {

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

}  // namespace bumpfit
