// Version 1 took a picture's values as they were stored, and a normal map's along fixed axes.
#include <algorithm>
#include <cmath>

#include "core/base/statistics.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/migration/migration.hpp"
#include "core/io/raster/exif.hpp"
#include "core/io/raster/formats.hpp"
#include "core/losses/normals/axes.hpp"
#include "core/losses/normals/coding.hpp"
#include "core/losses/transparency.hpp"

namespace bumpfit {
namespace {

bool has_value(const nlohmann::json& entry, const char* key, const nlohmann::json& value) {
  return entry.contains(key) && entry[key] == value;
}

/// Returns what the file states and version 1 passed over.
std::vector<std::string_view> unheeded_tags(const DecodedPixels& stored,
                                            const std::filesystem::path& file) {
  std::vector<std::string_view> tags;
  const auto add_if = [&](bool holds, PictureTag tag) {
    if (holds) tags.push_back(name_in(kPictureTagNames, tag));
  };
  if (orientation_of(stored.exif) != 1) {
    const std::string bytes = read_bytes(file);
    add_if(bytes.starts_with("RIFF") ||
               (bytes.starts_with("\x89PNG") && bytes.find("eXIf") > bytes.find("IDAT")),
           PictureTag::kOrientation);
  }
  // Whole numbers came out right, through GDAL's palette.
  add_if(stored.is_white_zero && !stored.floats.empty(), PictureTag::kWhiteIsZero);
  bool is_opaque = true;
  for (std::size_t i = 0; stored.is_premultiplied && i < stored.columns * stored.rows; ++i)
    is_opaque = is_opaque && stored.value(i, stored.channels - 1) >= 1;
  add_if(!is_opaque, PictureTag::kPremultiplied);
  add_if(stored.display_window.has_value(), PictureTag::kDisplayWindow);
  return tags;
}

/// Floats were vectors if any was negative, or if that brought their median length nearer to 1.
NormalEncoding old_normal_encoding(const Pixels& pixels) {
  const auto misfit = [&](NormalEncoding encoding) {
    std::vector<double> misfits;
    for (std::size_t i = 0; i < pixels.columns * pixels.rows; ++i) {
      const Vec3 normal = stored_vector(pixels, i, encoding);
      if (normal[2] > kLeastUpward && is_finite(length(normal)))
        misfits.push_back(std::abs(length(normal) - 1));
    }
    return misfits.empty() ? kInfinity : quantile(std::move(misfits), 0.5);
  };
  const bool holds_vectors = !pixels.floats.empty() &&
                             (std::ranges::any_of(pixels.floats, [](float v) { return v < 0; }) ||
                              misfit(NormalEncoding::kVectors) < misfit(NormalEncoding::kLinear));
  return holds_vectors ? NormalEncoding::kVectors : NormalEncoding::kLinear;
}

void migrate_normal_map(const OldConfig& config, const std::string& key, nlohmann::json& entry,
                        const Pixels& pixels) {
  if (pixels.channels < (pixels.floats.empty() ? 3 : 2)) return;
  NormalEncoding encoding = NormalEncoding::kVectors;
  if (pixels.channels >= 3) {
    encoding = old_normal_encoding(pixels);
    if (encoding_of(pixels) != encoding)
      config.spell_out(key + ".encoding", name_in(kNormalEncodingNames, encoding));
    if (!plain_ground(pixels, encoding).empty()) config.spell_out(key + ".ground", "normals");
  }
  if (config.document.is_overridden(key + ".green") || entry.contains("axes")) return;
  const bool is_down = has_value(entry, "green", "down");
  const ChannelAxes axes{1, is_down ? -2 : 2, 3};
  std::vector<Vec3> normals = unit_vectors(pixels, encoding, false);
  turn_to_axes(normals, axes);
  bool is_judged_alike = true;
  if (const auto file = config.file(key + ".mask")) {
    Notes unused;
    RasterOptions options;
    options.layout = TableLayout::kMatrix;
    const Raster mask = read_raster(*file, options, unused);
    is_judged_alike = mask.columns == pixels.columns && mask.rows == pixels.rows;
    for (std::size_t i = 0; is_judged_alike && i < normals.size(); ++i) {
      if (!(mask.values[i] > 0)) normals[i] = {NAN, NAN, NAN};
    }
  }
  if (is_judged_alike && !doubt_about_axes(normals, pixels.columns, axes)) return;
  entry.erase("green");
  entry["axes"] = {"x", is_down ? "-y" : "y", "z"};
}

void migrate_picture(const OldConfig& config, const std::string& key, nlohmann::json& entry,
                     const std::filesystem::path& file) {
  const DecodedPixels stored = decode_picture(file);
  if (const auto tags = unheeded_tags(stored, file); !tags.empty())
    config.spell_out(key + ".ignore", tags);
  if (entry["type"] == "normals") return migrate_normal_map(config, key, entry, stored);
  if (!stored.profile.empty())
    config.spell_out(key + ".encoding", name_in(kEncodingNames, stored.encoding));
  if (!has_value(entry, "measured", true) &&
      alpha_for(stored, has_value(entry, "invert", true)) != Alpha::kOnBlack)
    config.spell_out(key + ".alpha", name_in(kAlphaNames, Alpha::kOnBlack));
}

}  // namespace

void migrate_pictures(const OldConfig& config) {
  nlohmann::json& root = config.document.root;
  if (!root.contains("losses") || !root["losses"].is_array()) return;
  for (std::size_t i = 0; i < root["losses"].size(); ++i) {
    nlohmann::json& entry = root["losses"][i];
    if (!has_value(entry, "type", "caustic") && !has_value(entry, "type", "relief") &&
        !has_value(entry, "type", "normals"))
      continue;
    const std::string key = "losses." + std::to_string(i);
    if (const auto file = config.file(key + ".target")) migrate_picture(config, key, entry, *file);
  }
}

}  // namespace bumpfit
