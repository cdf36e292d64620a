// OpenEXR, in which renderers store linear light.
#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfInputFile.h>
#include <ImfStdIO.h>
#include <fmt/ranges.h>

#include "core/base/memory.hpp"
#include "core/base/transfer.hpp"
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

}  // namespace

NumberArray parse_exr(std::string_view bytes, const std::filesystem::path& file) try {
  Imf::StdISStream stream;
  stream.str(std::string(bytes));
  Imf::InputFile image(stream, 0);
  const Imath::Box2i window = image.header().dataWindow();
  const auto columns = static_cast<std::size_t>(window.max.x - window.min.x) + 1;
  const auto rows = static_cast<std::size_t>(window.max.y - window.min.y) + 1;
  check_raster_size(columns, rows, file);
  const std::vector<std::string> names = picture_channels(image.header().channels(), file);
  const std::size_t count = columns * rows * names.size();
  require_memory((sizeof(float) + sizeof(double)) * static_cast<double>(count), file.string());
  std::vector<float> values(count);
  Imf::FrameBuffer frame;
  for (std::size_t k = 0; k < names.size(); ++k)
    frame.insert(names[k],
                 Imf::Slice::Make(Imf::FLOAT, &values[k], window, sizeof(float) * names.size()));
  image.setFrameBuffer(frame);
  image.readPixels(window.min.y, window.max.y);
  return {{rows, columns, names.size()}, {'f', sizeof(float)}, converted<double>(values)};
} catch (const Iex::BaseExc& error) {
  throw InputError(file, fmt::format("is a damaged EXR ({}); save it again", error.what()));
}

}  // namespace bumpfit
