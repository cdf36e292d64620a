// lib3mf's versions 1 and 2 share no interface, and distributions differ in which they have. So
// libzip opens the package, and pugixml parses its parts.
#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>

#include "core/base/memory.hpp"
#include "core/base/text.hpp"
#include "core/base/unit_names.hpp"
#include "core/io/files/input_file.hpp"
#include "core/io/files/xml.hpp"
#include "core/io/files/zip_archive.hpp"
#include "core/io/mesh/mesh_file.hpp"

namespace bumpfit {
namespace {

/// These are the images of the three axes, and then of the origin.
struct AffineMap {
  std::array<Vec3, 4> rows{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}}};

  [[nodiscard]] Vec3 turned(const Vec3& v) const {
    return v[0] * rows[0] + v[1] * rows[1] + v[2] * rows[2];
  }
  [[nodiscard]] Vec3 of(const Vec3& p) const { return turned(p) + rows[3]; }
  [[nodiscard]] AffineMap after(const AffineMap& inner) const {
    return {
        {turned(inner.rows[0]), turned(inner.rows[1]), turned(inner.rows[2]), of(inner.rows[3])}};
  }
  [[nodiscard]] bool mirrors() const { return dot(cross(rows[0], rows[1]), rows[2]) < 0; }
};

class ThreeMfReader {
 public:
  explicit ThreeMfReader(const std::filesystem::path& file) : file_(file), archive_(file) {}

  Mesh read() {
    const std::string root = root_name();
    const pugi::xml_node model = part(root).model;
    const std::vector<Use> items = uses(element(model, "build"), "item", root, 0);
    double size = 0;
    for (const Use& item : items) size += item.object->size;
    if (size > 3.0 * kMostVertices)
      fail(fmt::format("its build has more than {} vertices", kMostVertices));
    require_memory(sizeof(Triangle) * size, file_.string());
    for (const Use& item : items) add(*item.object, item.map);
    if (mesh_.face_count() == 0) fail("its build has no triangles");
    const std::string_view unit_name = model.attribute("unit").as_string("millimeter");
    if (std::ranges::count(kUnitsOf3mf, unit_name) == 0)
      fail(fmt::format("its unit {} is not one of 3MF's", in_quotes(unit_name)));
    mesh_.units.plane = mesh_.units.height = metres_in(unit_name);
    return std::move(mesh_);
  }

 private:
  struct Object;
  struct Use {
    const Object* object;
    AffineMap map;
  };
  struct Object {
    pugi::xml_node node;
    bool is_read = false;
    std::vector<Vec3> vertices{};
    std::vector<Triangle> triangles{};
    std::vector<Use> components{};
    double size = 1;  ///< It counts the objects, vertices and triangles that one use adds.
  };
  struct ModelPart {
    pugi::xml_document document;
    pugi::xml_node model;
    std::map<std::string, Object> objects;
  };

  [[noreturn]] void fail(const std::string& problem) const { throw InputError(file_, problem); }

  /// A part's name starts with a slash, and has its odd characters escaped, but a member's may not.
  void parse(std::string name, pugi::xml_document& document) const {
    if (name.starts_with('/')) name.erase(0, 1);
    for (std::size_t at = 0; !archive_.has(name) && (at = name.find("%20")) != std::string::npos;)
      name.replace(at, 3, " ");
    parse_member(archive_, name, kMostMeshBytes, document);
  }

  [[nodiscard]] std::string root_name() const {
    pugi::xml_document relations;
    parse("_rels/.rels", relations);
    for (const pugi::xml_node relation : relations.document_element().children()) {
      if (std::string_view(relation.attribute("Type").value()).ends_with("/3dmodel"))
        return relation.attribute("Target").value();
    }
    fail("names no 3D model, so it is not a 3MF");
  }

  /// Lattices, slices, Boolean shapes and displacements all change what the triangles stand for.
  void check_extensions(pugi::xml_node model) const {
    std::vector<std::string_view> prefixes;
    split_words(model.attribute("requiredextensions").value(), prefixes);
    for (const std::string_view prefix : prefixes) {
      const std::string address = model.attribute(fmt::format("xmlns:{}", prefix).c_str()).value();
      if (std::ranges::none_of(std::array{"/production/", "/material/", "/trianglesets/"},
                               [&](auto word) { return address.find(word) != std::string::npos; }))
        fail(fmt::format("needs the 3MF extension {}, which is not read; export it as triangles",
                         plain_text(address)));
    }
  }

  ModelPart& part(const std::string& name) {
    const auto [entry, is_new] = parts_.try_emplace(lowered(name));
    ModelPart& found = entry->second;
    if (!is_new) return found;
    parse(name, found.document);
    found.model = element(found.document, "model");
    check_extensions(found.model);
    for (const pugi::xml_node node : elements(element(found.model, "resources"), "object")) {
      if (!found.objects.try_emplace(node.attribute("id").value(), Object{node}).second)
        fail(fmt::format("two objects have the id {}", in_quotes(node.attribute("id").value())));
    }
    return found;
  }

  [[nodiscard]] double number(std::string_view text) const {
    const std::optional<double> value = parse_number(trimmed(text));
    if (!value) fail(fmt::format("{} is not a finite number", in_quotes(text)));
    return *value;
  }

  [[nodiscard]] AffineMap map_of(pugi::xml_node node) const {
    std::vector<std::string_view> words;
    split_words(node.attribute("transform").value(), words);
    if (!words.empty() && words.size() != 12) fail("a transform needs 12 numbers");
    AffineMap map;
    for (std::size_t k = 0; k < words.size(); ++k) map.rows[k / 3][k % 3] = number(words[k]);
    return map;
  }

  /// Returns the items of a build, or the components of an object, without supports and helpers.
  std::vector<Use> uses(pugi::xml_node list, std::string_view kind, const std::string& own_part,
                        int depth) {
    constexpr int kDeepestComponent = 64;
    if (depth > kDeepestComponent) fail("its components contain themselves, or nest too deeply");
    std::vector<Use> found;
    for (const pugi::xml_node node : elements(list, kind)) {
      const std::string name =
          node.find_attribute([](auto a) { return without_prefix(a.name()) == "path"; })
              .as_string(own_part.c_str());
      const std::string id = node.attribute("objectid").value();
      std::map<std::string, Object>& objects = part(name).objects;
      if (!objects.contains(id))
        fail(fmt::format("it uses object {}, but has none", in_quotes(id)));
      Object& object = objects.at(id);
      const std::string_view type = object.node.attribute("type").as_string("model");
      if (type != "model" && type != "surface") continue;
      if (!object.is_read) {
        object.components = uses(element(object.node, "components"), "component", name, depth + 1);
        read_triangles(object);
      }
      found.push_back({&object, map_of(node)});
    }
    return found;
  }

  void read_triangles(Object& object) const {
    const pugi::xml_node mesh = element(object.node, "mesh");
    for (const pugi::xml_node node : elements(element(mesh, "vertices"), "vertex")) {
      const auto at = [&](const char* name) { return number(node.attribute(name).value()); };
      object.vertices.push_back({at("x"), at("y"), at("z")});
    }
    for (const pugi::xml_node node : elements(element(mesh, "triangles"), "triangle")) {
      const auto at = [&](const char* name) {
        const std::string_view text = node.attribute(name).value();
        const long long index = parse_integer(trimmed(text)).value_or(-1);
        if (index < 0 || std::cmp_greater_equal(index, object.vertices.size()))
          fail(fmt::format("a triangle uses vertex {}, but its object has {}, counted from 0",
                           in_quotes(text), object.vertices.size()));
        return static_cast<Index>(index);
      };
      object.triangles.push_back({at("v1"), at("v2"), at("v3")});
    }
    object.size += static_cast<double>(object.vertices.size() + object.triangles.size());
    for (const Use& use : object.components) object.size += use.object->size;
    object.is_read = true;
  }

  void add(const Object& object, const AffineMap& map, int depth = 0) {
    constexpr int kDeepestUse = 128;
    if (depth > kDeepestUse) fail("its components nest too deeply");
    const auto first = static_cast<Index>(mesh_.positions.size());
    const auto first_face = static_cast<Index>(mesh_.face_count());
    for (const Vec3& vertex : object.vertices) {
      const Vec3& p = mesh_.positions.emplace_back(map.of(vertex));
      if (!is_finite(p[0] + p[1] + p[2])) fail("a transform makes a vertex that is not finite");
    }
    const bool mirrors = map.mirrors();
    for (const Triangle& t : object.triangles)
      mesh_.add_triangle({first + t[0], first + t[mirrors ? 2 : 1], first + t[mirrors ? 1 : 2]});
    for (const Use& use : object.components) add(*use.object, map.after(use.map), depth + 1);
    const std::string name = object.node.attribute("name").value();
    for (Index f = first_face; !name.empty() && f < mesh_.face_count(); ++f)
      mesh_.groups[name].push_back(f);
  }

  const std::filesystem::path& file_;
  ZipArchive archive_;
  std::map<std::string, ModelPart> parts_;
  Mesh mesh_;
};

}  // namespace

Mesh read_3mf(const std::filesystem::path& file) { return ThreeMfReader(file).read(); }

}  // namespace bumpfit
