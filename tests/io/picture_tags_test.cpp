// Pictures are read as viewers show them, and results of version 1 keep their old reading.
#include <doctest/doctest.h>
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/keys.hpp"
#include "core/io/migration/migration.hpp"
#include "core/io/raster/colour_profile.hpp"
#include "core/io/raster/formats.hpp"
#include "core/losses/transparency.hpp"
#include "tests/support/jpeg.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

using namespace std::string_literals;

/// Returns the numbers' bytes, with the least significant first.
template <class Number>
std::string packed(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

std::string packed_word(std::size_t value) {
  return packed<std::uint32_t>({static_cast<std::uint32_t>(value)});
}

std::string png_word(std::size_t value) {
  std::string bytes = packed_word(value);
  std::ranges::reverse(bytes);
  return bytes;
}

std::string png_chunk_of(const std::string& body) {
  return png_word(body.size() - 4) + body +
         png_word(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

/// Returns 4 x 2 pixels that are black but for a first one of this colour, with no sRGB mark.
std::string corner_png(const std::string& chunks, const char* before = "IDAT",
                       std::array<std::uint8_t, 24> colours = {128, 128, 128}) {
  std::string png = encode_rgb_png(4, 2, colours.data());
  png.erase(png.find("sRGB") - 4, 13);
  return png.insert(png.rfind(before) - 4, chunks);
}

std::string iccp_chunk(const std::string& profile) {
  std::string stream(compressBound(profile.size()), '\0');
  uLongf size = stream.size();
  compress(reinterpret_cast<Bytef*>(stream.data()), &size,
           reinterpret_cast<const Bytef*>(profile.data()), profile.size());
  return png_chunk_of("iCCPp\0\0"s + stream.substr(0, size));
}

/// Returns the same picture as corner_png().
std::string corner_webp(const std::string& name, const std::string& data) {
  const std::string pixels =
      "VP8L\x13\x00\x00\x00\x2f\x03\x40\x00\x00\x0f\x30\x80\x03\x38\x80\xf3\x1f\x78\x98\x80\x88\xfe\x47\x00"s;
  const std::string chunk =
      name + packed_word(data.size()) + data + std::string(data.size() % 2, 0);
  const std::string body = "WEBPVP8X\x0a\0\0\0"s + (name == "ICCP" ? '\x20' : '\x08') +
                           "\0\0\0\3\0\0\1\0\0"s +
                           (name == "ICCP" ? chunk + pixels : pixels + chunk);
  return "RIFF" + packed_word(body.size()) + body;
}

/// Returns a progressive JPEG of 8 x 8 pixels of the level 128.
std::string grey_jpeg(const std::string& profile) {
  return encode_jpeg(
      std::vector(8, std::vector<JSAMPLE>(8, 128)), 1, true, [&](j_compress_ptr writer) {
        jpeg_write_icc_profile(writer, reinterpret_cast<const JOCTET*>(profile.data()),
                               static_cast<unsigned>(profile.size()));
      });
}

/// Returns 2 x 2 pixels that are all alike.
template <class Sample>
std::string plain_tiff(const std::vector<Sample>& pixel, std::map<std::uint16_t, std::size_t> tags,
                       const std::string& profile = "") {
  const std::string data = packed(pixel) + packed(pixel) + packed(pixel) + packed(pixel);
  tags.insert({{256, 2},
               {257, 2},
               {258, 8 * sizeof(Sample)},
               {273, 8},
               {277, pixel.size()},
               {279, data.size()},
               {339, std::is_integral_v<Sample> ? 1 : 3}});
  std::string entries;
  for (const auto& [tag, value] : tags)
    entries += packed<std::uint16_t>({tag, 3}) + packed_word(1) + packed_word(value);
  if (!profile.empty())
    entries += packed<std::uint16_t>({34675, 7}) + packed_word(profile.size()) +
               packed_word(8 + data.size());
  return "II*\0"s + packed_word(8 + data.size() + profile.size()) + data + profile +
         packed<std::uint16_t>({static_cast<std::uint16_t>(entries.size() / 12)}) + entries +
         packed_word(0);
}

/// Returns 2 x 2 pixels of one alpha and one grey. A window is its least x and y, then its
/// greatest.
std::string plain_exr(float alpha, float grey, const std::vector<int>& display,
                      const std::vector<int>& claimed = {0, 0, 1, 1}) {
  const auto attribute = [](const std::string& name, const std::string& type,
                            const std::string& value) {
    return name + '\0' + type + '\0' + packed_word(value.size()) + value;
  };
  const std::string channel = packed<int>({2, 0, 1, 1});
  std::string bytes = std::string(kExrMagic) + packed_word(2) +
                      attribute("channels", "chlist", "A\0"s + channel + "Y\0"s + channel + '\0') +
                      attribute("compression", "compression", "\0"s) +
                      attribute("dataWindow", "box2i", packed(claimed)) +
                      attribute("displayWindow", "box2i", packed(display)) + '\0';
  bytes += packed<std::uint64_t>({bytes.size() + 16, bytes.size() + 40});
  for (const int y : {0, 1})
    bytes += packed<int>({y, 16}) + packed<float>({alpha, alpha, grey, grey});
  return bytes;
}

/// Returns 12 x 6 pixels with two bars on a transparent ground.
std::string two_bars(std::uint16_t left, std::uint16_t right) {
  std::vector<std::uint16_t> samples;
  for (int i = 0; i < 72; ++i) {
    const bool is_opaque = i % 6 >= 2 && i % 6 <= 4;
    samples.push_back(!is_opaque ? 0 : i % 12 < 6 ? left : right);
    samples.push_back(is_opaque ? UINT16_MAX : 0);
  }
  return encode_grey_png(12, 6, true, samples.data());
}

std::string quarter_turn() { return "II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0\x06\0\0\0\0\0\0\0"s; }
constexpr double kLevel128 = 128.0 / 255;

struct Gallery : Workshop {
  Raster shown(const std::string& bytes, const PictureOptions& options = {}) {
    const Pixels pixels = read_picture(write("p", bytes), options);
    return light_of(pixels, std::max(pixels.columns, pixels.rows), false);
  }
  bool shows(const std::string& bytes, double light) {
    return std::abs(shown(bytes).values[0] - light) < 1e-3;
  }
  /// Returns the keys that the migration adds to a relief of this picture.
  nlohmann::json old_keys(const std::string& bytes) {
    Document config(
        nlohmann::json{{"losses", {{{"type", "relief"}, {"target", write("p", bytes).string()}}}}});
    migrate_pictures({config});
    nlohmann::json entry = config.root["losses"][0];
    entry.erase("type");
    entry.erase("target");
    return entry;
  }
  /// Returns the light that a relief with these further keys asks for.
  std::vector<double> wanted(const std::string& bytes, const std::string& keys = "") {
    write("p", bytes);
    const Design design = load(fmt::format(
        R"({{"mesh": {{"grid": {{"size": 12, "vertices": [13, 13]}}}}, "losses": [{{"type": "relief", "target": "p", "resolution": 12{}}}]}})",
        keys));
    stated_alpha = Keys::write(design.spec.losses[0], loss_keys).value("alpha", "");
    // Under no light at all, the residual is the target itself.
    const Raster dark{12, 12, std::vector<double>(144)};
    return design.problem.losses[0].inspection.residual({}, {{}, dark}).values;
  }

  std::string stated_alpha;
};

nlohmann::json ignoring(const char* tag) { return {{"ignore", nlohmann::json::array({tag})}}; }

}  // namespace

TEST_CASE_FIXTURE(Gallery, "EXIF counts after a PNG's pixels too") {
  const std::string exif = png_chunk_of("eXIf" + quarter_turn());
  CHECK(shown(corner_png(exif, "IEND")).columns == 2);
  CHECK(shown(corner_png(exif, "IEND")).values[1] > 0.2);
  CHECK(wanted(corner_png(exif, "IEND"), R"(, "ignore": ["orientation"])")[0] > 0.2);
  CHECK(old_keys(corner_png(exif, "IEND")) == ignoring("orientation"));
  CHECK(old_keys(corner_png(exif)).empty());
}

TEST_CASE_FIXTURE(Gallery, "a gamma or a profile decodes a picture, unless the config does") {
  const auto gamma = [](int value) { return png_chunk_of("gAMA" + png_word(value)); };
  const std::string cubic = profile_of(3, kSrgbPrimaries);
  CHECK(shows(corner_png(gamma(100000)), kLevel128));
  CHECK(shows(corner_png(gamma(25000)), std::pow(kLevel128, 4)));
  CHECK(shows(corner_png(gamma(45455)), from_srgb(kLevel128)));
  CHECK(shows(corner_png(gamma(100000) + iccp_chunk(cubic)), std::pow(kLevel128, 3)));
  CHECK(shows(grey_jpeg(cubic), std::pow(kLevel128, 3)));
  CHECK(shows(grey_jpeg("damaged"), from_srgb(kLevel128)));
  // Under this profile the first channel is green.
  const auto [white, red, green, blue] = kSrgbPrimaries;
  CHECK(shown(corner_png(iccp_chunk(profile_of(2, {white, green, red, blue})), "IDAT", {255}))
            .values[0] > 0.65);
  CHECK(std::abs(wanted(corner_png(gamma(100000)), R"(, "encoding": "srgb")")[0] -
                 from_srgb(kLevel128)) < 1e-9);
  CHECK(old_keys(grey_jpeg(cubic)) == nlohmann::json{{"encoding", "srgb"}});
  CHECK(old_keys(corner_png(gamma(45455))).empty());
}

TEST_CASE_FIXTURE(Gallery, "a WebP and a TIFF are shown as they state" * doctest::skip(!kHasGdal)) {
  const std::string cubic = profile_of(3, kSrgbPrimaries);
  for (const std::string& exif : {quarter_turn(), std::string(kExifPrefix) + quarter_turn()}) {
    CHECK(shown(corner_webp("EXIF", exif)).columns == 2);
    CHECK(old_keys(corner_webp("EXIF", exif)) == ignoring("orientation"));
  }
  CHECK(shows(corner_webp("ICCP", cubic), std::pow(kLevel128, 3)));
  CHECK(shows(plain_tiff<std::uint8_t>({255, 255, 255, 51}, {{262, 2}, {338, 2}}, cubic), 0.2));
  CHECK(shows(plain_tiff<std::uint16_t>({32768, 32768, 32768}, {{262, 2}}, cubic), 0.125));
  CHECK(shows(plain_tiff<float>({0.5, 0.5, 0.5}, {{262, 2}}, cubic), 0.125));
  CHECK(shows(plain_tiff<std::uint8_t>({127}, {{262, 0}}), from_srgb(kLevel128)));
  CHECK(shows(plain_tiff<std::uint16_t>({0, 13107}, {{262, 0}, {338, 2}}), 0.2));
  CHECK(shows(plain_tiff<float>({0.25}, {{262, 0}}), 0.75));
  CHECK(shows(plain_tiff<std::uint8_t>({51, 51, 51, 51}, {{262, 2}, {338, 1}}), 0.2));
  CHECK(old_keys(plain_tiff<float>({0.25}, {{262, 0}})) == ignoring("white_is_zero"));
  CHECK(old_keys(plain_tiff<std::uint8_t>({127}, {{262, 0}})).empty());
}

TEST_CASE_FIXTURE(Gallery, "an EXR is premultiplied, and shows its display window") {
  const std::vector<int> whole = {0, 0, 1, 1};
  for (const float alpha : {0.0F, 0.1F, 0.5F, 1.0F})
    CHECK(shows(plain_exr(alpha, 0.25, whole), 0.25));
  CHECK(shown(plain_exr(0.5, 0.25, whole), {{PictureTag::kPremultiplied}}).values[0] == 0.125);
  CHECK(shown(plain_exr(1, 1, {-1, 1, 1, 2})).values == std::vector<double>{0, 1, 1, 0, 0, 0});
  CHECK(old_keys(plain_exr(0.5, 0.25, whole)) == ignoring("premultiplied"));
  CHECK(old_keys(plain_exr(1, 1, {-1, 1, 1, 2})) == ignoring("display_window"));
  CHECK(old_keys(plain_exr(1, 1, whole)).empty());
}

TEST_CASE_FIXTURE(Gallery, "a small picture that claims a huge size is refused before it is read") {
  std::string png = corner_png("");
  png.replace(8, 25, png_chunk_of("IHDR" + png_word(16000) + png_word(16000) + png.substr(24, 5)));
  std::string jpeg = grey_jpeg("none");
  jpeg.replace(jpeg.find("\xFF\xC2") + 5, 4, "\x3E\x80\x3E\x80");
  for (const std::string& bytes : {png, jpeg, plain_exr(1, 1, {0, 0, 1, 1}, {0, 0, 15999, 15999}),
                                   plain_exr(1, 1, {0, 0, 1, 1}, {0, 0, 0, 200000000})})
    CHECK_CONTAINS(error_of([&] { shown(bytes); }), "too short for its size");
  CHECK_CONTAINS(error_of([&] { shown(plain_exr(1, 1, {0, 0, 15999, 15999})); }), "display_window");
}

TEST_CASE_FIXTURE(Gallery, "shapes on a transparent ground are shown, or named") {
  const auto ground_and_bars = [&](const std::string& bytes, const std::string& keys = "") {
    const std::vector<double> light = wanted(bytes, keys);
    return Vec3{std::round(light[0]), std::round(light[3]), std::round(light[9])};
  };
  CHECK(ground_and_bars(two_bars(0, 2000)) == Vec3{0, 1, 1});
  CHECK(stated_alpha == "shapes");
  CHECK(ground_and_bars(two_bars(0, 0), R"(, "invert": true)") == Vec3{0, 1, 1});
  CHECK(ground_and_bars(two_bars(65535, 65535)) == Vec3{0, 1, 1});
  CHECK(stated_alpha.empty());
  CHECK(ground_and_bars(two_bars(65535, 65535), R"(, "invert": true)") == Vec3{1, 0, 0});
  CHECK_CONTAINS(error_of([&] { wanted(two_bars(0, 65535)); }), R"(set "alpha")");
  CHECK(ground_and_bars(two_bars(0, 65535), R"(, "alpha": "on_white")") == Vec3{1, 0, 1});
  CHECK(ground_and_bars(two_bars(0, 65535), R"(, "alpha": "on_black")") == Vec3{0, 0, 1});
  CHECK(old_keys(two_bars(0, 65535))["alpha"] == "on_black");
  CHECK(notes.warnings.empty());

  // A cut-out portrait is ordinary, although its hair and its coat are dark.
  Pixels portrait{9, 9, 2, 1, {}};
  for (int i = 0; i < 81; ++i) {
    portrait.samples.push_back(i == 40 ? 1 : 0);
    portrait.samples.push_back(i % 9 >= 2 && i % 9 <= 6 && i > 9 ? 1 : 0);
  }
  CHECK(alpha_for(portrait, false) == Alpha::kOnBlack);
}

}  // namespace bumpfit::test
