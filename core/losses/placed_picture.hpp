// What the losses that show a picture have in common.
#pragma once

#include "core/losses/entry.hpp"

namespace bumpfit {

void ignore_key(Keys& keys, std::vector<PictureTag>& ignored);

struct PictureKeys {
  std::size_t resolution = 128;
  bool invert = false;
  std::optional<Encoding> encoding;
  std::optional<Alpha> alpha;
  std::vector<PictureTag> ignored;
  std::optional<double> size;
  std::optional<Point> center;
};

/// A picture with its film, its rays and their gradients was measured to take at least this much.
inline constexpr double kBytesPerPicturePixel = 150;

struct PictureSettings : LossSettings {
  PictureKeys picture;

  /// The key `unless` can take the target's place.
  void declare_picture(Keys& keys, LossSpec& entry, const char* unless = nullptr);
  [[nodiscard]] std::optional<PictureOptions> picture_options() const override {
    return PictureOptions{picture.ignored, !picture.encoding};
  }
  /// Settles "alpha" where shapes would vanish on black. Throws InputError if that is in doubt.
  void complete(const Input& target, Notes& notes) override;
  [[nodiscard]] double picture_bytes(const Input& target) const override;
};

/// A picture on the mesh's plane or on a screen, with x to the right and y up as it is viewed.
struct PlacedPicture {
  Raster picture;
  Point middle;
  double pixel = 1;
  std::vector<double> weights{};  ///< A mask gives one for each pixel, from 0 to 1.

  [[nodiscard]] double weight(std::size_t i) const { return weights.empty() ? 1 : weights[i]; }

  [[nodiscard]] Point size() const {
    return pixel * Point{static_cast<double>(picture.columns), static_cast<double>(picture.rows)};
  }
  [[nodiscard]] Raster weight_picture() const;
  /// Returns the middle of a pixel, from the picture's own middle.
  [[nodiscard]] Point center_of(std::size_t i) const;
  /// Returns `wanted` minus `shown`, placed as the picture is, with NaN where the mask is 0.
  [[nodiscard]] Raster residual(const Raster& wanted, const Raster& shown) const;
};

/// Finds the pixel of a picture that holds a point, or gives the number of pixels if none does.
class PixelFinder {
 public:
  explicit PixelFinder(const PlacedPicture& placed)
      : columns_(static_cast<int>(placed.picture.columns)),
        rows_(static_cast<int>(placed.picture.rows)),
        corner_(placed.middle + 0.5 * Point{-placed.size().x, placed.size().y}),
        per_pixel_(1 / placed.pixel) {}

  std::size_t operator()(Point p) const {
    const double x = (p.x - corner_.x) * per_pixel_;
    const double y = (corner_.y - p.y) * per_pixel_;
    const bool is_inside = x >= 0 && x < columns_ && y >= 0 && y < rows_;
    return is_inside ? std::int64_t{columns_} * static_cast<int>(y) + static_cast<int>(x)
                     : std::int64_t{columns_} * rows_;
  }

 private:
  int columns_, rows_;
  Point corner_;
  double per_pixel_;
};

/// Gives a picture the keys' size, or else the largest that fits the mesh. Its middle is (0, 0).
PlacedPicture sized(const LossContext& context, Raster picture, const PictureKeys& keys);

/// Returns the entry's target as it is stored. Throws InputError if it is no picture.
const Pixels& target_pixels(const LossContext& context);

/// Returns the entry's target as linear light, with its mask. Throws InputError if it is black.
PlacedPicture target_picture(const LossContext& context, const PictureKeys& keys);

/// Warns if the mesh's vertices lie farther apart than `needed`.
void check_fineness(const LossContext& context, double needed);

/// Returns the target, the light and their difference, which is blank where a weight is 0. The
/// caller adds the last two remarks.
std::vector<Panel> picture_panels(const Raster& target, const Raster& light, double white,
                                  std::span<const double> weights = {});

/// Adds a row that enlarges the part of the first picture where there is the most to see.
void add_enlargements(std::vector<Panel>& row);

}  // namespace bumpfit
