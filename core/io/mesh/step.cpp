#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/io/mesh/mesh_file.hpp"

namespace bumpfit {
namespace {

/// The number of an entity, by which others refer to it.
using Entity = std::size_t;

/// One wall, from its corner to the next one counter-clockwise.
struct Side {
  Point corner;
  Entity top_corner, top_curve, base_curve, wall;
};

class StepWriter {
 public:
  StepWriter(const SplineSurface& top, double underside, Axis up, OutputFile& out)
      : top_(top),
        underside_(underside),
        up_(up),
        out_(out),
        decimals_(std::max(
            kDigits - static_cast<int>(std::ceil(std::log10(top.box().longer_side()))), 1)) {}

  void write(const LengthUnit& unit) {
    out_.write(
        "ISO-10303-21;\nHEADER;\nFILE_DESCRIPTION(('A height field on a plate'),'2;1');\n"
        "FILE_NAME('solid.step','',(''),(''),'bumpfit','bumpfit','');\n"
        "FILE_SCHEMA(('AUTOMOTIVE_DESIGN { 1 0 10303 214 1 1 1 1 }'));\nENDSEC;\nDATA;\n");
    const Entity surface = top_surface();
    const Entity brep = solid(surface, top_.is_ellipse ? round_sides() : straight_sides());
    const Entity frame = axes(point({}, 0), {0, 0, 1}, {1, 0, 0});
    product(
        add("ADVANCED_BREP_SHAPE_REPRESENTATION('',(#{},#{}),#{})", frame, brep, context(unit)));
    out_.write("ENDSEC;\nEND-ISO-10303-21;\n");
  }

 private:
  /// Coordinates have this many digits of the part's size, which keeps slopes to a millionth.
  static constexpr int kDigits = 10;
  /// The control points come first, so that their numbers follow from their places.
  static constexpr Entity kFirstControlPoint = 1;

  template <class... Args>
  Entity add(fmt::format_string<const Args&...> format, const Args&... args) {
    out_.print(FMT_COMPILE("#{}={};\n"), ++count_, fmt::format(format, args...));
    return count_;
  }

  /// Long lists are broken, since some readers limit the length of a line.
  static std::string list(const std::vector<std::string>& items) {
    constexpr std::size_t kItemsPerLine = 12;
    std::string text;
    for (std::size_t k = 0; k < items.size(); ++k)
      text += (k == 0 ? "" : k % kItemsPerLine == 0 ? ",\n" : ",") + items[k];
    return "(" + text + ")";
  }
  static std::string references(const std::vector<Entity>& entities) {
    return list(mapped(entities, [](Entity entity) { return fmt::format("#{}", entity); }));
  }
  static std::string multiplicities(const SplineBasis& basis) {
    std::vector<std::string> items(basis.cells + 1, "1");
    items.front() = items.back() = "4";
    return list(items);
  }
  static std::string knots(const SplineBasis& basis) {
    return list(by_index(basis.cells + 1, [](Index k) { return fmt::format("{}.", k); }));
  }

  Entity point(Point p, double height) {
    const Vec3 v = space_point(p, height, up_);
    out_.print(FMT_COMPILE("#{}=CARTESIAN_POINT('',("), ++count_);
    for (std::size_t k = 0; k < v.size(); ++k) {
      // This is several times faster than fmt, and the buffer has room for any double.
      std::array<char, 700> text;
      out_.write(
          {text.data(),
           std::to_chars(text.begin(), text.end(), v[k], std::chars_format::fixed, decimals_).ptr});
      out_.write(k + 1 < v.size() ? "," : "));\n");
    }
    return count_;
  }
  Entity direction(const Vec3& way) {
    // Every direction in the file lies along an axis.
    const Vec3 v = from_upright(unit(way), up_);
    return add("DIRECTION('',({:.1f},{:.1f},{:.1f}))", v[0], v[1], v[2]);
  }
  Entity axes(Entity origin, const Vec3& normal, const Vec3& first) {
    const Entity axis = direction(normal);
    return add("AXIS2_PLACEMENT_3D('',#{},#{},#{})", origin, axis, direction(first));
  }
  Entity vector(const Vec3& way) { return add("VECTOR('',#{},1.)", direction(way)); }
  Entity line(Point from, const Vec3& way) {
    const Entity start = point(from, underside_);
    return add("LINE('',#{},#{})", start, vector(way));
  }
  Entity curve(const SplineBasis& basis, const std::vector<Entity>& points) {
    return add("B_SPLINE_CURVE_WITH_KNOTS('',3,{},.UNSPECIFIED.,.F.,.F.,\n{},\n{},.UNSPECIFIED.)",
               references(points), multiplicities(basis), knots(basis));
  }

  /// Returns the control points along x in one row, or along y in one column.
  [[nodiscard]] std::vector<Entity> control_line(bool along_x, std::size_t place) const {
    return by_index((along_x ? top_.x : top_.y).size(), [&](Index k) {
      return kFirstControlPoint + (along_x ? place * top_.x.size() + k : k * top_.x.size() + place);
    });
  }

  Entity top_surface() {
    const std::vector<Point> sites = top_.sites();
    for (std::size_t i = 0; i < sites.size(); ++i) point(sites[i], top_.heights[i]);
    const auto columns =
        by_index(top_.x.size(), [&](Index x) { return references(control_line(false, x)); });
    return add(
        "B_SPLINE_SURFACE_WITH_KNOTS('',3,3,({}),.UNSPECIFIED.,.F.,.F.,.F.,\n{},\n{},\n{},\n{},."
        "UNSPECIFIED.)",
        fmt::format("{}", fmt::join(columns, ",\n")), multiplicities(top_.x),
        multiplicities(top_.y), knots(top_.x), knots(top_.y));
  }

  /// The top's edges are its outermost control points, so they lie on it exactly.
  std::vector<Side> straight_sides() {
    const Box box = top_.box();
    const std::array<Point, 5> corners = {
        box.low, {box.high.x, box.low.y}, box.high, {box.low.x, box.high.y}, box.low};
    const std::array<std::size_t, 4> places = {0, top_.x.size() - 1, top_.y.size() - 1, 0};
    std::vector<Side> sides;
    for (std::size_t k = 0; k < places.size(); ++k) {
      std::vector<Entity> rim = control_line(k % 2 == 0, places[k]);
      if (k >= 2) std::ranges::reverse(rim);
      const Vec3 way{corners[k + 1].x - corners[k].x, corners[k + 1].y - corners[k].y, 0};
      sides.push_back(
          {corners[k], rim[0], curve(k % 2 == 0 ? top_.x : top_.y, rim), line(corners[k], way),
           add("PLANE('',#{})", axes(point(corners[k], underside_), cross(way, {0, 0, 1}), way))});
    }
    return sides;
  }

  /// Two half walls need no seam. Their upper edges follow the top within the file's uncertainty.
  std::vector<Side> round_sides() {
    constexpr std::size_t kRimCellsPerCell = 8;
    constexpr std::size_t kLeastRimCells = 256;
    const Point middle = top_.box().middle();
    const Point half = 0.5 * top_.box().size();
    const auto on_rim = [&](double angle) {
      return middle + Point{half.x * std::cos(angle), half.y * std::sin(angle)};
    };
    const Entity frame = axes(point(middle, underside_), {0, 0, 1}, {1, 0, 0});
    const bool is_circle = std::abs(half.x - half.y) < 1e-9 * half.x;
    const Entity base =
        is_circle ? add("CIRCLE('',#{},{:.{}f})", frame, half.x, decimals_)
                  : add("ELLIPSE('',#{1},{2:.{0}f},{3:.{0}f})", decimals_, frame, half.x, half.y);
    const Entity wall =
        is_circle ? add("CYLINDRICAL_SURFACE('',#{},{:.{}f})", frame, half.x, decimals_)
                  : add("SURFACE_OF_LINEAR_EXTRUSION('',#{},#{})", base, vector({0, 0, 1}));
    std::vector<Side> sides;
    for (const double start : {0.0, kPi}) {
      const SplineBasis basis{
          {start, start + kPi},
          std::max(kRimCellsPerCell * std::max(top_.x.cells, top_.y.cells), kLeastRimCells)};
      std::vector<double> values;
      for (std::size_t i = 0; i < basis.size(); ++i) {
        const Point p = on_rim(basis.site(i));
        values.insert(values.end(), {p.x, p.y, top_.height(p)});
      }
      basis.interpolate(values);
      std::vector<Entity> rim;
      for (std::size_t i = 0; i < values.size(); i += 3)
        rim.push_back(point({values[i], values[i + 1]}, values[i + 2]));
      sides.push_back({on_rim(start), rim[0], curve(basis, rim), base, wall});
    }
    return sides;
  }

  /// Each edge comes with whether the loop runs its way. The loop is counter-clockwise from
  /// outside.
  Entity face(Entity surface, const std::vector<std::pair<Entity, bool>>& edges) {
    const std::vector<Entity> loop = mapped(edges, [&](const std::pair<Entity, bool>& edge) {
      return add("ORIENTED_EDGE('',*,*,#{},.{}.)", edge.first, edge.second ? 'T' : 'F');
    });
    const Entity bound =
        add("FACE_OUTER_BOUND('',#{},.T.)", add("EDGE_LOOP('',{})", references(loop)));
    return add("ADVANCED_FACE('',(#{}),#{},.T.)", bound, surface);
  }

  Entity solid(Entity surface, const std::vector<Side>& sides) {
    const auto edge = [&](Entity from, Entity to, Entity along) {
      return add("EDGE_CURVE('',#{},#{},#{},.T.)", from, to, along);
    };
    std::vector<Entity> high;
    std::vector<Entity> low;
    std::vector<Entity> posts;
    for (const Side& side : sides) {
      high.push_back(add("VERTEX_POINT('',#{})", side.top_corner));
      low.push_back(add("VERTEX_POINT('',#{})", point(side.corner, underside_)));
      posts.push_back(edge(low.back(), high.back(), line(side.corner, {0, 0, 1})));
    }
    std::vector<std::pair<Entity, bool>> rim;
    std::vector<std::pair<Entity, bool>> foot;
    std::vector<Entity> faces;
    for (std::size_t k = 0; k < sides.size(); ++k) {
      const std::size_t next = (k + 1) % sides.size();
      rim.emplace_back(edge(high[k], high[next], sides[k].top_curve), true);
      foot.emplace_back(edge(low[k], low[next], sides[k].base_curve), false);
      faces.push_back(face(
          sides[k].wall,
          {{foot[k].first, true}, {posts[next], true}, {rim[k].first, false}, {posts[k], false}}));
    }
    std::ranges::reverse(foot);
    faces.push_back(face(surface, rim));
    faces.push_back(face(
        add("PLANE('',#{})", axes(point(top_.box().middle(), underside_), {0, 0, -1}, {1, 0, 0})),
        foot));
    return add("MANIFOLD_SOLID_BREP('part',#{})", add("CLOSED_SHELL('',{})", references(faces)));
  }

  Entity context(const LengthUnit& unit) {
    // Edges lie on their faces within this share of the part's size.
    constexpr double kUncertainty = 1e-6;
    const std::string prefix =
        unit.is_metric && !unit.name.empty() ? fmt::format(".{}.", unit.name) : "$";
    Entity length = add("(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT({},.METRE.))", prefix);
    if (!unit.is_metric) {
      const Entity factor =
          add("LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE({}),#{})", unit.metres, length);
      length = add("(CONVERSION_BASED_UNIT('{}',#{})LENGTH_UNIT()NAMED_UNIT(#{}))", unit.name,
                   factor, add("DIMENSIONAL_EXPONENTS(1.,0.,0.,0.,0.,0.,0.)"));
    }
    const Entity angle = add("(NAMED_UNIT(*)PLANE_ANGLE_UNIT()SI_UNIT($,.RADIAN.))");
    const Entity solid_angle = add("(NAMED_UNIT(*)SI_UNIT($,.STERADIAN.)SOLID_ANGLE_UNIT())");
    const Entity uncertainty = add(
        "UNCERTAINTY_MEASURE_WITH_UNIT(LENGTH_MEASURE({:.1E}),#{},'distance_accuracy_value','')",
        kUncertainty * top_.box().longer_side(), length);
    return add(
        "(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNCERTAINTY_ASSIGNED_CONTEXT((#{}))"
        "GLOBAL_UNIT_ASSIGNED_CONTEXT((#{},#{},#{}))REPRESENTATION_CONTEXT('',''))",
        uncertainty, length, angle, solid_angle);
  }

  void product(Entity shape) {
    const Entity use =
        add("APPLICATION_CONTEXT('core data for automotive mechanical design processes')");
    add("APPLICATION_PROTOCOL_DEFINITION('international standard','automotive_design',2000,#{})",
        use);
    const Entity part =
        add("PRODUCT('part','part','',(#{}))", add("PRODUCT_CONTEXT('',#{},'mechanical')", use));
    const Entity version = add("PRODUCT_DEFINITION_FORMATION('','',#{})", part);
    const Entity definition =
        add("PRODUCT_DEFINITION('design','',#{},#{})", version,
            add("PRODUCT_DEFINITION_CONTEXT('part definition',#{},'design')", use));
    add("SHAPE_DEFINITION_REPRESENTATION(#{},#{})",
        add("PRODUCT_DEFINITION_SHAPE('','',#{})", definition), shape);
  }

  const SplineSurface& top_;
  double underside_;
  Axis up_;
  OutputFile& out_;
  int decimals_;
  Entity count_ = 0;
};

}  // namespace

void write_step(const SplineSurface& top, double underside, Axis up, const LengthUnit& unit,
                OutputFile& out) {
  StepWriter(top, underside, up, out).write(unit);
}

}  // namespace bumpfit
