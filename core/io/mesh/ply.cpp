#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/io/files/binary.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "core/io/mesh/obj_statements.hpp"

namespace bumpfit {
namespace {

using Words = std::vector<std::string_view>;
using Places = std::vector<std::size_t>;

struct Property {
  std::string_view name;
  NumberType type;
  std::optional<NumberType> count;  ///< Only a list has this: the type of its length.
};

struct Element {
  std::string_view name;
  std::size_t count;
  std::vector<Property> properties;

  /// Returns where these scalars stand among the properties, or nothing if any is absent.
  [[nodiscard]] Places find(std::initializer_list<std::string_view> names) const {
    Places places;
    for (const std::string_view wanted : names) {
      const auto found = std::ranges::find(properties, wanted, &Property::name);
      if (found == properties.end() || found->count) return {};
      places.push_back(found - properties.begin());
    }
    return places;
  }
};

class PlyReader {
 public:
  PlyReader(std::string_view bytes, const std::filesystem::path& file, Notes& notes)
      : rest_(bytes), file_(file), notes_(notes) {}

  Mesh read() {
    read_header();
    const auto vertices = std::ranges::find(elements_, "vertex", &Element::name);
    if (vertices == elements_.end() || vertices->count == 0 ||
        vertices->find({"x", "y", "z"}).empty())
      fail("has no vertices with x, y and z");
    if (vertices->count > kMostVertices)
      fail(fmt::format("claims more than {} vertices", kMostVertices));
    vertex_count_ = vertices->count;
    position_ = vertices->find({"x", "y", "z"});
    colour_ = vertices->find({"red", "green", "blue"});
    normal_ = vertices->find({"nx", "ny", "nz"});
    for (const auto& [u, v] : {std::pair{"s", "t"}, {"u", "v"}, {"texture_u", "texture_v"}}) {
      if (texture_.empty()) texture_ = vertices->find({u, v});
    }
    for (const Element& element : elements_) read_element(element);
    if (is_ascii_ && !take_word().empty()) fail("holds more than its header declares");
    // A PLY has one normal and one texture coordinate for each vertex, so they share its index.
    if (!texture_.empty()) mesh_.corner_textures = mesh_.corners;
    if (!normal_.empty()) mesh_.corner_normals = mesh_.corners;
    return std::move(mesh_);
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const {
    if (is_ascii_) throw InputError(file_, line_, problem);
    throw InputError(file_, problem);
  }
  [[noreturn]] void fail_cut_off() const {
    fail("holds less than its header declares; it may be cut off");
  }

  [[nodiscard]] NumberType type_of(std::string_view name) const {
    static const std::map<std::string_view, NumberType> types = {
        {"char", {'i', 1}},  {"int8", {'i', 1}},    {"uchar", {'u', 1}},  {"uint8", {'u', 1}},
        {"short", {'i', 2}}, {"int16", {'i', 2}},   {"ushort", {'u', 2}}, {"uint16", {'u', 2}},
        {"int", {'i', 4}},   {"int32", {'i', 4}},   {"uint", {'u', 4}},   {"uint32", {'u', 4}},
        {"float", {'f', 4}}, {"float32", {'f', 4}}, {"double", {'f', 8}}, {"float64", {'f', 8}}};
    if (!types.contains(name)) fail(fmt::format("{} is not a type of PLY", in_quotes(name)));
    return {types.at(name).kind, types.at(name).size, is_big_endian_};
  }

  void read_header() {
    std::string_view format;
    for (Words words; words.empty() || words[0] != "end_header"; ++line_) {
      if (rest_.empty()) fail("its header has no end_header");
      const std::string_view line = take_line(rest_);
      split_words(line.substr(0, line.find('\r')), words);
      if (line_ == 1 && words != Words{"ply"}) fail("is not a PLY, despite its name");
      if (line_ == 1 || words.empty() || words[0] == "comment" || words[0] == "obj_info" ||
          words[0] == "end_header")
        continue;
      if (words[0] == "format" && words.size() == 3) {
        format = words[1];
        is_big_endian_ = format == "binary_big_endian";
      } else if (words[0] == "element" && words.size() == 3 &&
                 parse_integer(words[2]).value_or(-1) >= 0 &&
                 std::ranges::count(elements_, words[1], &Element::name) == 0) {
        elements_.push_back({words[1], static_cast<std::size_t>(*parse_integer(words[2])), {}});
      } else if (words[0] == "property" && !elements_.empty() &&
                 words.size() == (words.size() > 1 && words[1] == "list" ? 5 : 3)) {
        elements_.back().properties.push_back(
            {words.back(), type_of(words[words.size() - 2]),
             words.size() == 5 ? std::optional(type_of(words[2])) : std::nullopt});
      } else {
        fail(fmt::format("{} is not a line of a PLY's header", in_quotes(line)));
      }
    }
    if (format != "ascii" && format != "binary_little_endian" && !is_big_endian_)
      fail("its header names no known format");
    is_ascii_ = format == "ascii";
  }

  std::string_view take_word() {
    const std::size_t start = std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size());
    line_ += std::ranges::count(rest_.substr(0, start), '\n');
    rest_.remove_prefix(start);
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t\r\n"));
    rest_.remove_prefix(word.size());
    return word;
  }

  double take(const NumberType& type) {
    if (is_ascii_) {
      const std::string_view word = take_word();
      if (word.empty()) fail_cut_off();
      scratch_.clear();
      const std::optional<double> value = parse_number(append_number(scratch_, word));
      if (!value && lowered(word).find("nan") > 1)
        fail(fmt::format("{} is not a finite number", in_quotes(word)));
      return value.value_or(NAN);
    }
    if (rest_.size() < type.size) fail_cut_off();
    const double value = type.decode(&rest_.front());
    rest_.remove_prefix(type.size);
    return value;
  }

  void read_element(const Element& element) {
    if (element.properties.empty()) return;
    if (element.count > rest_.size() / element.properties.size()) fail_cut_off();
    const bool is_vertex = element.name == "vertex";
    const auto is_face = [&](const Property& p) {
      return element.name == "face" && p.count &&
             (p.name == "vertex_indices" || p.name == "vertex_index");
    };
    if (element.count > 0 && !is_vertex && std::ranges::none_of(element.properties, is_face)) {
      const std::string message =
          fmt::format("{}: its element {} is left out", file_.string(), in_quotes(element.name));
      if (element.name == "face" || element.name == "tristrips") {
        notes_.failures.push_back(
            message + R"(, and a part of the surface with it; export faces with "vertex_indices")");
      } else {
        notes_.remarks.push_back(message);
      }
    }
    std::vector<double> scalars(element.properties.size());
    for (std::size_t i = 0; i < element.count; ++i) {
      for (std::size_t k = 0; k < scalars.size(); ++k) {
        const Property& property = element.properties[k];
        scalars[k] = take(property.count.value_or(property.type));
        if (property.count) take_list(property, scalars[k], is_face(property), i);
      }
      if (is_vertex) add_vertex(element, scalars);
    }
  }

  void add_vertex(const Element& element, std::vector<double>& scalars) {
    for (const std::size_t k : colour_) {
      const NumberType& type = element.properties[k].type;
      scalars[k] /= type.kind == 'f' ? 1 : type.size == 2 ? UINT16_MAX : UINT8_MAX;
    }
    const auto append = [&](std::vector<Vec3>& list, const Places& places, double if_not_finite) {
      if (places.empty()) return;
      std::ranges::transform(places, list.emplace_back().begin(), [&](std::size_t k) {
        return is_finite(scalars[k]) ? scalars[k] : if_not_finite;
      });
    };
    append(mesh_.positions, position_, NAN);
    append(mesh_.colours, colour_, NAN);
    append(mesh_.textures, texture_, NAN);
    append(mesh_.normals, normal_, 0);  // Normals are sorted later, and NaN has no order.
    if (!std::ranges::all_of(mesh_.positions.back(), is_finite))
      fail(fmt::format("vertex {} is not finite", mesh_.positions.size() - 1));
  }

  void take_list(const Property& property, double count, bool is_face, std::size_t number) {
    if (!(count >= (is_face ? 3 : 0)) || count != std::floor(count))
      fail(fmt::format("{} {} has {} entries", is_face ? "face" : "list", number, count));
    if (count > static_cast<double>(rest_.size())) fail_cut_off();
    for (auto left = static_cast<std::size_t>(count); left > 0; --left) {
      const double index = take(property.type);
      if (!is_face) continue;
      if (!(index >= 0 && index < static_cast<double>(vertex_count_)) || index != std::floor(index))
        fail(fmt::format("face {} uses vertex {}, but the file has {}, counted from 0", number,
                         index, vertex_count_));
      mesh_.corners.push_back(static_cast<Index>(index));
    }
    if (is_face) mesh_.end_face();
  }

  std::string_view rest_;
  const std::filesystem::path& file_;
  Notes& notes_;
  std::vector<Element> elements_;
  Places position_, colour_, normal_, texture_;
  Mesh mesh_;
  std::string scratch_;
  std::size_t vertex_count_ = 0;
  std::size_t line_ = 1;
  bool is_ascii_ = true;
  bool is_big_endian_ = false;
};

/// Returns no colours unless every vertex has one.
std::vector<Vec3> colours_of(const Mesh& mesh) {
  std::vector<Vec3> colours;
  for (ObjStatements at(mesh.source); at.next();) {
    if (at.keyword() != "v") continue;
    if (at.arguments().size() < 6) return {};
    Vec3& colour = colours.emplace_back();
    for (std::size_t k = 0; k < 3; ++k) colour[k] = parse_number(at.arguments()[3 + k]).value_or(0);
  }
  return colours;
}

}  // namespace

Mesh read_ply(const std::filesystem::path& file, Notes& notes) {
  const bool is_binary = first_bytes(file).find("format binary") != std::string::npos;
  const std::string bytes =
      is_binary ? read_bytes(file, kMostMeshBytes) : read_text(file, kMostMeshBytes);
  return PlyReader(bytes, file, notes).read();
}

void write_ply(const Mesh& mesh, OutputFile& out) {
  const std::vector<Vec3> colours = colours_of(mesh);
  // Colours run to 1 or to 255, and the first kind may overshoot a little.
  constexpr double kLeastByteColour = 2;
  const bool are_bytes = std::ranges::any_of(
      colours, [](const Vec3& c) { return std::ranges::max(c) >= kLeastByteColour; });
  bool has_large_face = false;
  for (std::size_t f = 0; f < mesh.face_count(); ++f)
    has_large_face = has_large_face || mesh.face(f).size() > UINT8_MAX;
  out.write(fmt::format(
      "ply\nformat binary_little_endian 1.0\nelement vertex {}\n"
      "property double x\nproperty double y\nproperty double z\n{}"
      "element face {}\nproperty list {} int vertex_indices\nend_header\n",
      mesh.positions.size(),
      colours.empty() ? "" : "property uchar red\nproperty uchar green\nproperty uchar blue\n",
      mesh.face_count(), has_large_face ? "int" : "uchar"));
  for (std::size_t i = 0; i < mesh.positions.size(); ++i) {
    out.write(bytes_of(mesh.positions[i]));
    if (colours.empty()) continue;
    for (const double channel : colours[i])
      out.write(bytes_of(static_cast<std::uint8_t>(
          std::lround(std::clamp(channel * (are_bytes ? 1 : 255), 0.0, 255.0)))));
  }
  for (std::size_t f = 0; f < mesh.face_count(); ++f) {
    out.write(bytes_of(mesh.face(f).size()).substr(0, has_large_face ? 4 : 1));
    for (const Index corner : mesh.face(f)) out.write(bytes_of(corner));
  }
}

}  // namespace bumpfit
