// The panels of a preview: a map seen from above, a picture, and the chart of the loss.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/inspect/lenslet_report.hpp"
#include "core/io/preview/canvas.hpp"
#include "core/setup/design.hpp"

namespace bumpfit {

/// Fits a design's moving part into a frame of pixels, keeping its shape.
class MapPanel {
 public:
  MapPanel(const Design& design, std::vector<Triangle> triangles, Point frame_size);

  /// Returns the pixels that the map takes up.
  [[nodiscard]] Point size() const {
    return {static_cast<double>(columns_), static_cast<double>(rows_)};
  }

  /// One value per point becomes one per pixel, NaN where there is no surface.
  [[nodiscard]] std::vector<double> resample(std::span<const double> values) const;

  /// A relief's slopes are shaded by `relief_gain` per unit of value per pixel; 0 paints it flat.
  void paint(Canvas& canvas, Point corner, std::span<const double> pixels, Range range,
             std::span<const Colour> colours, double relief_gain) const;

  /// Returns the gain that makes this surface's shape plain to see, however low it is.
  [[nodiscard]] double relief_gain(std::span<const double> pixels) const;

  /// Draws each bump's outline at half its height.
  void outline(Canvas& canvas, Point corner, std::span<const Bump> bumps) const;
  [[nodiscard]] bool has_room_for_outlines(std::span<const Bump> bumps) const;
  /// Draws a dot for each bump, which is larger for a wider one.
  void mark_centers(Canvas& canvas, Point corner, std::span<const Bump> bumps) const;

  /// Draws a dot on each place, in the mesh's plane coordinates.
  void mark(Canvas& canvas, Point corner, std::span<const Point> places, Colour colour) const;

 private:
  [[nodiscard]] Point pixel_of(Point place) const;
  [[nodiscard]] Point slope_at(std::span<const double> pixels, int x, int y) const;

  const Design& design_;
  std::vector<Triangle> triangles_;
  Box box_;  ///< It bounds the problem's points.
  double pixel_;
  int columns_, rows_;
};

/// Draws a labelled scale of colours.
void draw_colour_bar(Canvas& canvas, const Box& bar, Range range, std::span<const Colour> colours,
                     std::string_view units);

/// Returns the pixels that a picture takes up in a square of this side.
Point fitted_size(const Raster& picture, double side);

/// Light is linear, and is shown as sRGB.
void paint_picture(Canvas& canvas, Point corner, double side, const Panel& panel);

/// Draws a panel that is a section as a chart, with its scale inside `frame`.
void draw_section(Canvas& canvas, const Box& frame, const Panel& panel);

/// Returns three shaded views of a wrapped part. `heights` has one for each of the field's points.
std::vector<Panel> part_views(const Design& design, const Mesh& mesh,
                              std::span<const double> heights, double side);

/// Returns a map for each figure of a report, in which each lenslet has the colour of its own
/// value.
std::vector<Panel> lenslet_maps(const Design& design, std::span<const Bump> bumps,
                                const LensletReport& report, double side);

/// Draws the objective after each step, on a logarithmic scale, with its axes inside `frame`.
void draw_loss_chart(Canvas& canvas, const Box& frame, std::span<const double> objectives);

}  // namespace bumpfit
