#include "core/io/raster/tiff_file.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <tuple>

namespace bumpfit {

TiffFile::TiffFile(std::string_view bytes) : input_(bytes) {
  static constexpr auto kSelf = [](void* handle) -> TiffFile& {
    return *static_cast<TiffFile*>(handle);
  };
  const auto on_error = [](TIFF*, void* handle, const char*, const char* format, va_list values)
      __attribute__((format(printf, 4, 0))) {
    std::array<char, 200> text{};
    std::ignore = std::vsnprintf(text.data(), text.size(), format, values);
    if (kSelf(handle).error_.empty()) kSelf(handle).error_ = text.data();
    return 1;
  };
  const auto read = [](void* handle, void* to, tmsize_t count) {
    TiffFile& file = kSelf(handle);
    const std::size_t copied =
        file.bytes().copy(static_cast<char*>(to), count, std::min(file.at_, file.bytes().size()));
    file.at_ += copied;
    return static_cast<tmsize_t>(copied);
  };
  const auto write = [](void* handle, void* from, tmsize_t count) {
    TiffFile& file = kSelf(handle);
    file.written_.resize(std::max(file.written_.size(), file.at_ + count));
    std::copy_n(static_cast<const char*>(from), count, &file.written_[file.at_]);
    file.at_ += count;
    return count;
  };
  const auto seek = [](void* handle, toff_t offset, int from) -> toff_t {
    TiffFile& file = kSelf(handle);
    return file.at_ = offset + (from == SEEK_SET   ? 0
                                : from == SEEK_CUR ? file.at_
                                                   : file.bytes().size());
  };
  TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options, [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  tiff_ = TIFFClientOpenExt(
      "TIFF", bytes.empty() ? "w" : "rm", this, read, write, seek, [](void*) { return 0; },
      [](void* handle) -> toff_t { return kSelf(handle).bytes().size(); }, nullptr, nullptr,
      options);
  TIFFOpenOptionsFree(options);
}

TiffFile::~TiffFile() {
  if (tiff_ != nullptr) TIFFClose(tiff_);
}

}  // namespace bumpfit
