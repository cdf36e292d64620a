// OpenEXR, in which renderers store linear light.
#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfStdIO.h>
#include <ImfXdr.h>
#include <fmt/ranges.h>

#include <memory>

#include "core/base/memory.hpp"
#include "core/io/raster/formats.hpp"

namespace bumpfit {
namespace {

/// Returns the names of the colours or of the one grey channel, and then that of any alpha.
std::vector<std::string> picture_channels(const Imf::ChannelList& list,
                                          const std::filesystem::path& file) {
  std::vector<std::string> names;
  for (auto channel = list.begin(); channel != list.end(); ++channel)
    names.emplace_back(channel.name());
  const auto has = [&](const char* name) { return list.findChannel(name) != nullptr; };
  if (has("R") && has("G") && has("B")) {
    names = {"R", "G", "B"};
  } else if (has("Y") && !has("Z")) {
    names = {"Y"};
  } else if (names.size() == 1) {
    return names;
  } else {
    throw InputError(file, fmt::format("has the channels {}; save it with R, G and B, or with Y",
                                       fmt::join(names, ", ")));
  }
  if (has("A")) names.emplace_back("A");
  return names;
}

PixelWindow window_of(const Imath::Box2i& box, const Imath::V2i& origin) {
  return {std::int64_t{box.min.x} - origin.x, std::int64_t{box.min.y} - origin.y,
          std::int64_t{box.max.x} - box.min.x + 1, std::int64_t{box.max.y} - box.min.y + 1};
}

/// The library makes tables for the size that a header claims, so that is checked first.
void check_exr_size(Imf::StdISStream& stream, std::size_t bytes,
                    const std::filesystem::path& file) {
  // A chunk holds at most this many rows, and has 8 bytes in the table of chunks.
  constexpr std::size_t kMostRowsPerByte = 256 / 8;
  int version = 0;
  stream.seekg(kExrMagic.size());
  Imf::Xdr::read<Imf::StreamIO>(stream, version);
  Imf::Header header;
  header.readFrom(stream, version);
  stream.seekg(0);
  const PixelWindow data = window_of(header.dataWindow(), {0, 0});
  const auto columns = static_cast<std::size_t>(data.columns);
  const auto rows = static_cast<std::size_t>(data.rows);
  check_raster_size(columns, rows, file);
  // These pack a plain picture tighter than deflate does, and they notice missing data themselves.
  const bool is_unbounded =
      header.compression() == Imf::PIZ_COMPRESSION || header.compression() >= Imf::DWAA_COMPRESSION;
  if (columns * rows > kCheapPixels &&
      ((!header.hasTileDescription() && rows > kMostRowsPerByte * bytes) ||
       (!is_unbounded && columns * rows > kBestCompression * bytes)))
    throw Iex::InputExc("too short for its size");
}

}  // namespace

DecodedPixels decode_exr(std::string_view bytes, const std::filesystem::path& file) try {
  Imf::StdISStream stream;
  stream.str(std::string(bytes));
  check_exr_size(stream, bytes.size(), file);
  Imf::InputFile image(stream, 0);
  if (!image.isComplete()) throw Iex::InputExc("some pixels are missing");
  const Imath::Box2i window = image.header().dataWindow();
  const auto columns = static_cast<std::size_t>(window.max.x - window.min.x) + 1;
  const auto rows = static_cast<std::size_t>(window.max.y - window.min.y) + 1;
  const std::vector<std::string> names = picture_channels(image.header().channels(), file);
  const std::size_t count = columns * rows * names.size();
  require_memory(2 * sizeof(float) * static_cast<double>(count), file.string());
  // The buffer is left untouched, so that a false size costs no memory.
  const auto values = std::make_unique_for_overwrite<float[]>(count);  // NOLINT(*-c-arrays)
  Imf::FrameBuffer frame;
  for (std::size_t k = 0; k < names.size(); ++k)
    frame.insert(names[k],
                 Imf::Slice::Make(Imf::FLOAT, &values[k], window, sizeof(float) * names.size()));
  image.setFrameBuffer(frame);
  // Given all rows at once, the library would go on past a damaged chunk.
  for (int y = window.min.y; y <= window.max.y; ++y) image.readPixels(y);
  const Imath::Box2i shown = image.header().displayWindow();
  DecodedPixels decoded{{columns, rows, names.size(), 1, {}}};
  decoded.floats.assign(values.get(), values.get() + count);
  decoded.encoding = Encoding::kLinear;
  decoded.is_premultiplied = names.size() % 2 == 0;
  if (shown != window) decoded.display_window = window_of(shown, window.min);
  return decoded;
} catch (const Iex::BaseExc& error) {
  throw InputError(file, fmt::format("is a damaged EXR ({}); save it again", error.what()));
}

}  // namespace bumpfit
