// An X3P is a zip archive. Its main.xml describes three axes, and holds the points or names the
// member that does. The archive's own CRCs find damage, so the MD5 sums are not read.
#include <fmt/format.h>

#include <pugixml.hpp>

#include "core/base/memory.hpp"
#include "core/base/names.hpp"
#include "core/base/text.hpp"
#include "core/io/files/binary.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/files/text_cells.hpp"
#include "core/io/files/unsettled.hpp"
#include "core/io/files/xml.hpp"
#include "core/io/raster/raster_file.hpp"
#include "core/io/raster/surface_files.hpp"

namespace bumpfit {
namespace {

constexpr std::string_view kX3pMain = "main.xml";

/// Some programs pack the folder, and not what is in it, so the shortest path wins.
std::optional<std::string> x3p_main_of(const ZipArchive& archive) {
  std::optional<std::string> found;
  for (const std::string& name : archive.names()) {
    if (lowered(name.substr(name.find_last_of("/\\") + 1)) == kX3pMain &&
        (!found || name.size() < found->size()))
      found = name;
  }
  return found;
}

class X3pReader {
 public:
  explicit X3pReader(const std::filesystem::path& file) : file_(file), archive_(file) {
    const std::optional<std::string> main = x3p_main_of(archive_);
    if (!main) fail("has no main.xml, so it is not an X3P");
    folder_ = main->substr(0, main->size() - kX3pMain.size());
    parse_member(archive_, *main, kMostRasterBytes, document_);
    description_ = needed(document_.document_element(), "Record1");
    data_ = needed(document_.document_element(), "Record3");
    for (std::size_t k = 0; k < axes_.size(); ++k)
      axes_[k] = axis(needed(needed(description_, "Axes"), std::array{"CX", "CY", "CZ"}[k]));
    if (!axes_[2].type) fail("its CZ is incremental, so it holds no heights");
    if (const pugi::xml_node list = element(data_, "ListDimension")) {
      columns_ = count(list);
    } else {
      const pugi::xml_node matrix = needed(data_, "MatrixDimension");
      columns_ = count(needed(matrix, "SizeX"));
      rows_ = count(needed(matrix, "SizeY"));
      if (const pugi::xml_node layers = element(matrix, "SizeZ")) layers_ = count(layers);
    }
    check_raster_size(columns_, rows_, file_);
    check_raster_size(columns_ * rows_, layers_, file_);
    if (text_of(element(description_, "FeatureType")) == "PRF" ||
        (!lists_points() && std::min(columns_, rows_) == 1))
      fail("is a line profile, which is no surface; export an areal measurement");
  }

  [[nodiscard]] bool lists_points() const { return axes_[0].type || axes_[1].type; }

  Raster raster(const RasterOptions& options, Notes& notes) {
    if (lists_points())
      fail(R"(stores x or y for each point, so it is no raster; as a target, name it *.x3p )"
           R"(and set no "layout")");
    if (layers_ > 1 && options.band.value_or(kGreyBand) == kGreyBand) {
      throw UnsettledError(
          Setting::kBand, file_,
          fmt::format(R"(has {} layers; set "band" to the number of the one to fit)", layers_));
    }
    const auto layer = static_cast<std::size_t>(std::max(options.band.value_or(1), 1));
    if (layer > layers_) fail(fmt::format(R"(has no layer {}; lower "band")", layer));
    std::vector<double> heights = std::move(coordinates(layer - 1, notes)[2]);
    Raster result{columns_, rows_, std::move(heights), axes_[2].type.value().size == 4};
    result.single_precision &= axes_[2].increment == 1 && axes_[2].offset == 0;
    result.flip(axes_[0].increment<0, axes_[1].increment> 0);
    result.metadata.units = scan_units(options.units);
    const auto least = [](const X3pAxis& axis, std::size_t samples) {
      return std::min(axis.offset, axis.at(static_cast<double>(samples - 1)));
    };
    const double factor = 1 / result.metadata.units.plane.value();
    const Placement placement{
        factor * Point{least(axes_[0], columns_), least(axes_[1], rows_)},
        factor * Point{std::abs(axes_[0].increment), std::abs(axes_[1].increment)}};
    if (!is_finite(length(placement.origin) + length(placement.spacing) * kMostSamples))
      fail("its Increment or Offset is too large");
    result.placement = placement;
    return result;
  }

  Mesh points(const std::optional<StatedUnits>& units, Notes& notes) {
    if (layers_ > 1) fail(fmt::format("has {} layers of points; export one of them", layers_));
    const auto [x, y, z] = coordinates(0, notes);
    Mesh mesh;
    mesh.is_point_list = true;
    mesh.units = scan_units(units);
    const double factor = 1 / mesh.units.plane.value();
    for (std::size_t i = 0; i < z.size(); ++i) {
      const std::size_t row = i / columns_;
      const Vec3 p{factor * (x.empty() ? axes_[0].at(static_cast<double>(i % columns_)) : x[i]),
                   factor * (y.empty() ? axes_[1].at(static_cast<double>(row)) : y[i]), z[i]};
      if (is_finite(p[0] + p[1] + p[2])) mesh.positions.push_back(p);
    }
    if (mesh.positions.empty()) fail("has no point with a height");
    return mesh;
  }

 private:
  struct X3pAxis {
    std::optional<NumberType> type;  ///< An incremental axis stores no numbers, and has none.
    double increment = 1;
    double offset = 0;

    [[nodiscard]] double at(double stored) const { return stored * increment + offset; }
  };
  /// It has a value for each point on each absolute axis.
  using Coordinates = std::array<std::vector<double>, 3>;

  [[noreturn]] void fail(const std::string& problem) const { throw InputError(file_, problem); }

  static std::string_view text_of(pugi::xml_node node) { return trimmed(node.text().get()); }

  [[nodiscard]] pugi::xml_node needed(pugi::xml_node parent, std::string_view name) const {
    const pugi::xml_node node = element(parent, name);
    if (!node) fail(fmt::format("its main.xml has no {} in {}", name, in_quotes(parent.name())));
    return node;
  }

  [[nodiscard]] std::size_t count(pugi::xml_node node) const {
    const long long value = parse_integer(text_of(node)).value_or(0);
    if (value < 1)
      fail(fmt::format("its {} is {}, and not a count", node.name(), in_quotes(text_of(node))));
    return value;
  }

  [[nodiscard]] std::optional<double> number(pugi::xml_node parent, const char* name) const {
    const std::string_view text = text_of(element(parent, name));
    const std::optional<double> value = number_with_either_mark(text);
    if (!value && !text.empty())
      fail(fmt::format("its {} is {}, and not a finite number", name, in_quotes(text)));
    return value;
  }

  [[nodiscard]] X3pAxis axis(pugi::xml_node node) const {
    constexpr Names<NumberType, 4> kTypes = {
        {{"I", {'i', 2}}, {"L", {'i', 4}}, {"F", {'f', 4}}, {"D", {'f', 8}}}};
    const std::string_view kind = text_of(needed(node, "AxisType"));
    if (kind != "I" && kind != "A")
      fail(fmt::format("its AxisType {} is neither I nor A", in_quotes(kind)));
    const std::optional<double> increment = number(node, "Increment");
    if (kind == "I" ? increment.value_or(0) == 0 : increment == 0)
      fail(fmt::format("its {} needs an Increment other than 0", in_quotes(node.name())));
    X3pAxis result{{}, increment.value_or(1), number(node, "Offset").value_or(0)};
    if (kind == "I") return result;
    const std::string_view type = text_of(needed(node, "DataType"));
    result.type = value_in(kTypes, type);
    if (!result.type) fail("its DataType " + unknown_word(type, kTypes));
    return result;
  }

  /// Returns the member that a link names, which must have this size.
  [[nodiscard]] std::string linked(pugi::xml_node link, std::size_t size) const {
    const auto plain = [](std::string path) {
      std::ranges::replace(path, '\\', '/');
      return lowered(std::filesystem::path(path).lexically_normal().string());
    };
    const std::string wanted = folder_ + std::string(text_of(link));
    const std::vector<std::string> names = archive_.names();
    const auto name = std::ranges::find(names, plain(wanted), plain);
    std::string bytes =
        archive_.read(name == names.end() ? wanted : *name, kMostRasterBytes, size + 1);
    if (bytes.size() != size) {
      fail(fmt::format("its member {} has {} than the {} bytes that main.xml calls for",
                       in_quotes(wanted), bytes.size() < size ? "fewer" : "more", size));
    }
    return bytes;
  }

  [[nodiscard]] Coordinates binary_values(pugi::xml_node link, std::size_t layer) const {
    const std::size_t points = columns_ * rows_;
    std::size_t stride = 0;
    for (const X3pAxis& axis : axes_) stride += axis.type ? axis.type->size : 0;
    const std::string bytes = linked(needed(link, "PointDataLink"), points * layers_ * stride);
    Coordinates values;
    for (std::size_t k = 0, at = layer * points * stride; k < axes_.size(); ++k) {
      const std::optional<NumberType> type = axes_[k].type;
      if (!type) continue;
      require_memory(sizeof(double) * static_cast<double>(points), file_.string());
      values[k].resize(points);
      for (std::size_t i = 0; i < points; ++i) values[k][i] = type->decode(&bytes[at + i * stride]);
      at += type->size;
    }
    const pugi::xml_node valid = element(link, "ValidPointsLink");
    if (text_of(valid).empty()) return values;
    // A set bit marks a measured point, and each byte starts with its lowest.
    const std::string bits = linked(valid, (points * layers_ + 7) / 8);
    for (std::size_t i = 0, bit = layer * points; i < points; ++i, ++bit) {
      if ((static_cast<unsigned char>(bits[bit / 8]) >> bit % 8 & 1U) == 0) values[2][i] = NAN;
    }
    return values;
  }

  /// A Datum has its values between semicolons, or is empty if its point was not measured.
  [[nodiscard]] Coordinates listed_values(pugi::xml_node list, std::size_t layer) const {
    const std::size_t points = columns_ * rows_;
    const std::vector<pugi::xml_node> all = elements(list, "Datum");
    if (all.size() != points * layers_)
      fail(fmt::format("its DataList has {} points, and not {}", all.size(), points * layers_));
    const auto width = static_cast<std::size_t>(
        std::ranges::count_if(axes_, [](const X3pAxis& axis) { return axis.type.has_value(); }));
    Coordinates values;
    for (std::size_t i = layer * points; i < (layer + 1) * points; ++i) {
      const std::string_view text = text_of(all[i]);
      const Cells cells = text.empty() ? Cells(width) : split_cells(text, ';');
      for (std::size_t k = 0, used = 0; k < axes_.size(); ++k) {
        if (!axes_[k].type) continue;
        const std::string_view cell = cells.size() == width ? cells[used++] : "?";
        const std::optional<double> value = number_with_either_mark(cell);
        if (!value && (cells.size() != width || !is_missing(cell))) {
          fail(fmt::format("its Datum {} is {}, and not a number for each absolute axis", i + 1,
                           in_quotes(text)));
        }
        values[k].push_back(value.value_or(NAN));
      }
    }
    return values;
  }

  /// Returns metres.
  Coordinates coordinates(std::size_t layer, Notes& notes) {
    // No instrument resolves a surface whose heights span less than this many metres.
    constexpr double kLeastRelief = 1e-12;
    const pugi::xml_node list = element(data_, "DataList");
    Coordinates values =
        list ? listed_values(list, layer) : binary_values(needed(data_, "DataLink"), layer);
    X3pAxis& z = axes_[2];
    if (const double span = range_of(values[2]).size();
        z.type.value().kind == 'f' && span > kLeastRelief &&
        span * std::abs(z.increment) < kLeastRelief) {
      notes.remarks.push_back(fmt::format(
          "{}: its heights are metres already, so its Increment of {} is taken as their resolution",
          file_.string(), std::exchange(z.increment, 1)));
    }
    for (std::size_t k = 0; k < axes_.size(); ++k) {
      for (double& value : values[k]) value = axes_[k].at(value);
    }
    const pugi::xml_node rotation = element(element(description_, "Axes"), "Rotation");
    if (std::ranges::any_of(std::array{"r11", "r22", "r33"}, [&](const char* name) {
          return number(rotation, name).value_or(1) != 1;
        }))
      notes.remarks.push_back(file_.string() + ": is read in its own axes, without its Rotation");
    return values;
  }

  const std::filesystem::path& file_;
  ZipArchive archive_;
  std::string folder_;
  pugi::xml_document document_;
  pugi::xml_node description_, data_;
  std::array<X3pAxis, 3> axes_;
  std::size_t columns_ = 1, rows_ = 1, layers_ = 1;
};

}  // namespace

bool is_x3p(const std::filesystem::path& file) { return x3p_main_of(ZipArchive(file)).has_value(); }

bool x3p_lists_points(const std::filesystem::path& file) { return X3pReader(file).lists_points(); }

Raster read_x3p(const std::filesystem::path& file, const RasterOptions& options, Notes& notes) {
  return X3pReader(file).raster(options, notes);
}

Mesh read_x3p_points(const std::filesystem::path& file, const std::optional<StatedUnits>& units,
                     Notes& notes) {
  return X3pReader(file).points(units, notes);
}

}  // namespace bumpfit
