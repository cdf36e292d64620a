// An array of thin lenslets behind a round pupil, and how well its light explains photographs.
//
// The surface is the maximum of paraboloids and a plane. Each pixel of the plate sends a ray
// through the lenslet on top, and near a crease shares it between both, so that the loss is smooth
// and no light is scattered. Lengths are in pixels, and a point is a column and a row.
#pragma once

#include <span>

#include "core/geometry/raster.hpp"
#include "core/geometry/surface.hpp"
#include "core/optimize/parameter_block.hpp"

namespace bumpfit {

struct ArrayPhotograph {
  Raster light;  ///< It is 0 in the dark, and about 1 on average where the array is.
  std::vector<double> weights;
  std::vector<bool> is_clipped;
  double distance = 1;  ///< It is a multiple of the photographs' mean distance.
  /// This is the root of the wavelength times the distance. It is 0 if the unit is not known.
  double diffraction = 0;
  /// This is the light itself, widely blurred. The camera's glow is a multiple of it.
  std::vector<double> glow{};
};

/// A lenslet's form errors are two of astigmatism, two of coma and two of trefoil.
inline constexpr std::size_t kFormErrors = 6;

/// No part of the model has more unknowns than a lenslet.
using Unknowns = Coordinates<4 + kFormErrors>;

struct ParaxialArray {
  /// At r from its anchor, a lenslet has the height level + shift . r - power (r . r - rim) / 2.
  /// Its slope is how far a ray moves within the distance 1. Its form errors only bend the rays,
  /// and keep a spot that they have deformed from deforming the lenslet's outline.
  enum OfLenslet { kLevel, kShiftX, kShiftY, kPower, kFirstFormError };
  enum OfPlate { kPupilX, kPupilY, kPupilRadius, kPlaneLevel, kVignetting };
  enum OfCamera { kLogGain, kAmbient, kGlow, kLogVariance, kSlipX, kSlipY };

  std::vector<Point> anchors;
  /// This is the usual r . r of a crease, so that a change of power hardly moves the creases.
  double rim = 0;
  /// The lenslets come first, then the plate, and then a camera for each photograph.
  std::vector<Unknowns> rows;

  [[nodiscard]] std::size_t size() const { return anchors.size(); }
  [[nodiscard]] auto& plate() { return rows[size()].at; }
  [[nodiscard]] const auto& plate() const { return rows[size()].at; }
  [[nodiscard]] Disc pupil() const {
    return {{plate()[kPupilX], plate()[kPupilY]}, 2 * plate()[kPupilRadius]};
  }
  /// Returns how far a photograph has slipped. The first one sets the frame.
  [[nodiscard]] Point slip(std::size_t photograph) const {
    const auto& camera = rows[size() + 1 + photograph].at;
    return {camera[kSlipX], camera[kSlipY]};
  }
  [[nodiscard]] Point shift(std::size_t i) const {
    return {rows[i].at[kShiftX], rows[i].at[kShiftY]};
  }
  /// It takes size() for the plane.
  [[nodiscard]] double height(std::size_t i, Point p) const {
    if (i == size()) return plate()[kPlaneLevel];
    const Point r = p - anchors[i];
    return rows[i].at[kLevel] + dot(shift(i), r) - rows[i].at[kPower] * (dot(r, r) - rim) / 2;
  }
  [[nodiscard]] Point center(std::size_t i) const {
    return anchors[i] + 1 / rows[i].at[kPower] * shift(i);
  }
};

class ArrayModel {
 public:
  /// The light of one pixel of the plate that goes through one lenslet.
  struct Ray {
    Index lenslet;
    Point from;
    double share;  ///< The shares of a pixel sum to 1.
    double rate;   ///< The lenslet's height raises the share by this, before the shares are evened.
    double lit;    ///< This is the pixel's light.
    double opening;  ///< The pupil's radius raises the logarithm of that by this.
  };

  /// It serves arrays whose anchors lie near this one's. The loss compares the light's square
  /// roots, which weighs faint spots as well as sharp ones.
  ArrayModel(std::vector<ArrayPhotograph> photographs, const ParaxialArray& array, double pitch);

  /// Decides which lenslet each pixel of the plate belongs to.
  void divide(const ParaxialArray& array);
  /// Returns the rays of the last division, row by row, and in a pixel the top one first.
  [[nodiscard]] const std::vector<std::vector<Ray>>& rays() const { return rays_; }
  /// Sends those rays through an array, and returns each pixel's cost.
  std::vector<double> costs(const ParaxialArray& array);
  /// Does both, sets the gradient, and returns the sum of the costs.
  double evaluate(const ParaxialArray& array, std::span<Unknowns> gradient);

 private:
  static constexpr std::size_t kTile = 4;

  struct Throw;

  [[nodiscard]] double outerness(Point p) const;
  [[nodiscard]] std::vector<Throw> throws(const ParaxialArray& array, std::size_t k) const;
  /// Returns the gradient by the light that falls on photograph k, and sets the camera's.
  std::vector<double> expose(const ParaxialArray& array, std::size_t k, std::vector<double>& costs,
                             Unknowns* gradient) const;

  void pull_back(const ParaxialArray& array, const std::vector<std::vector<double>>& pulls,
                 std::span<Unknowns> gradient) const;

  std::vector<ArrayPhotograph> photographs_;
  std::size_t columns_, rows_;
  double pitch_;
  Disc field_;  ///< The light on its rim is exp(vignetting) times that in its middle.
  std::vector<std::vector<Index>> near_;  ///< These may be on top in a tile of kTile pixels a side.
  std::vector<std::vector<Ray>> rays_;
};

}  // namespace bumpfit
