// Parts as they come from other programs: flawed, tilted, hollow, or packed in a 3MF.
#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <cmath>

#include "core/geometry/mesh_operations.hpp"
#include "core/geometry/orientation.hpp"
#include "core/inspect/judge_shape.hpp"
#include "core/io/config/read_config.hpp"
#include "core/io/mesh/mesh_file.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/verdict.hpp"
#include "tests/support/workshop.hpp"

namespace bumpfit::test {
namespace {

class PartBench : public Workshop {
 public:
  using Facets = std::vector<std::array<Vec3, 3>>;

  /// It is 40 by 40 by 5, and its first triangles are those of the top.
  static Facets slab_facets(std::size_t side = 9) {
    Mesh top = make_grid({{40, 40}, {}, side, side}, Axis::kZ);
    for (Vec3& p : top.positions) p[2] = 5;
    const Mesh solid = make_solid(top, Axis::kZ, 0);
    Facets facets;
    for (const Triangle& t : triangles_of(solid, std::vector(solid.face_count(), true)))
      facets.push_back({solid.positions[t[0]], solid.positions[t[1]], solid.positions[t[2]]});
    return facets;
  }

  void write_facets(const Facets& facets) {
    std::string text;
    for (const auto& facet : facets) {
      for (const Vec3& p : facet) text += fmt::format("v {}\n", fmt::join(p, " "));
      text += "f -3 -2 -1\n";
    }
    write("m.obj", text);
  }

  static std::string job(const std::string& mesh_keys, const std::string& rest) {
    return fmt::format(R"({{"mesh": {{"file": "m.obj"{}}}, {}}})", mesh_keys, rest);
  }
  /// These keys mark a result of version 1.
  static std::string old_job(const std::string& mesh_keys, const std::string& field_keys = "") {
    return job(
        mesh_keys,
        R"("version": 1, "units": "", "optimizer": {"seed": 0}, "field": {"fixed": [], "bounds": {})" +
            field_keys + "}");
  }
  static std::string bump(Point center, double amplitude, double radius = 12) {
    return fmt::format(
        R"("field": {{"profile": "cosine"}}, "bumps": [{{"center": [{}, {}], "radius": {}, "amplitude": {}}}])",
        center.x, center.y, radius, amplitude);
  }
  Mesh finished(const std::string& config) {
    const Design design = load(config);
    CHECK(failures_of(design) == "");
    return displace(design, design.start);
  }

  void write_3mf(const std::string& model, const std::string& other = "<model/>") {
    write_zip(
        "m.3mf",
        {{"_rels/.rels",
          R"(<Relationships><Relationship Target="/3D/Main.model" Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>)"},
         {"3D/main.model", model},
         {"3D/other.model", other}});
  }
};

}  // namespace

TEST_CASE_FIXTURE(PartBench, "only the top of a flawed slab moves, and its solid is sound") {
  const std::vector<std::function<void(Facets&)>> flaws = {
      [](Facets& f) { f[70][0][0] += 1e-4; },
      [](Facets& f) {
        for (std::size_t k = 0; k < 3 * f.size(); ++k)
          f[k / 3][k % 3][k % 2] += 1e-4 * std::sin(static_cast<double>(k * k));
      },
      [](Facets& f) { f.push_back(f[70]); },
      [](Facets& f) { f.push_back(f.back()); },
      [](Facets& f) { f.erase(f.begin() + 70); },
      [](Facets& f) { f.pop_back(); },
      [](Facets& f) { std::ranges::copy(Facets(f), std::back_inserter(f)); },
      [](Facets& f) {
        for (std::size_t k = 0; k < f.size(); ++k) {
          if (k % 7 == 0 || (k > 40 && k < 90)) std::swap(f[k][0], f[k][1]);
        }
      },
      [](Facets& f) {
        std::erase_if(f, [](const auto& t) { return t[0][2] + t[1][2] + t[2][2] == 0; });
      }};
  for (std::size_t k = 0; k < flaws.size(); ++k) {
    INFO(k);
    Facets facets = slab_facets();
    flaws[k](facets);
    write_facets(facets);
    const Mesh mesh = finished(job("", bump({20, 20}, -2, 30)));
    for (std::size_t v = 0; v < mesh.positions.size(); ++v)
      REQUIRE((mesh.positions[v][2] == 0) == (facets[v / 3][v % 3][2] == 0));
    CHECK(surface_of(mesh, Axis::kZ).height_range().low == doctest::Approx(3));
    const Mesh solid = make_solid(mesh, Axis::kZ, 0);
    CHECK(is_watertight(solid));
    // A body with no hole through it has two more vertices than half its triangles.
    CHECK(solid.positions.size() == solid.face_count() / 2 + 2);
  }
  Facets cracked = slab_facets();
  flaws[0](cracked);
  write_facets(cracked);
  CHECK(load(old_job(R"(, "select": "top")")).mesh.positions[210] == cracked[70][0]);
  CHECK(load(old_job("")).domain.vertices.size() == 3 * cracked.size());
}

TEST_CASE_FIXTURE(PartBench,
                  "a top with steps and pockets gives one solid, unless it touches itself") {
  // Each digit is the height of a block of 10 by 10. Neighbours cut their common edge differently.
  const auto blocks = [&](std::string_view heights) {
    Facets facets;
    for (std::size_t k = 0; k < heights.size(); ++k) {
      const auto [row, column] = std::div(static_cast<int>(k), 3);
      for (auto facet : slab_facets(2 + k % 4)) {
        for (Vec3& p : facet)
          p = {p[0] / 4 + 10 * column, p[1] / 4 + 10 * row, p[2] / 5 * (heights[k] - '0')};
        if (facet[0][2] * facet[1][2] * facet[2][2] > 0) facets.push_back(facet);
      }
    }
    // The floor of a cavity is no part of the top.
    facets.push_back({Vec3{2, 2, 0.5}, {8, 2, 0.5}, {2, 8, 0.5}});
    write_facets(facets);
    return make_solid(read_obj(path("m.obj")), Axis::kZ, 0);
  };
  for (const std::string_view heights : {"555525555", "123456789", "222272222"}) {
    INFO(heights);
    const Mesh solid = blocks(heights);
    CHECK(is_watertight(solid));
    CHECK(solid.positions.size() == solid.face_count() / 2 + 2);
    double volume = 0;
    for (const char height : heights) volume += 100 * (height - '0');
    CHECK(signed_volume(solid) == doctest::Approx(volume));
  }
  CHECK_FALSE(is_watertight(blocks("522252222")));
  write_heights("t.csv", 5, 5, [](double x, double y) { return x * y; });
  const std::string fit = job("", R"("grow": {"count": 1}, "export": {"solid": {"thickness": 1}},
      "losses": [{"type": "height", "target": "t.csv"}])");
  CHECK_CONTAINS(error_of([&] { load(fit, Purpose::kFit); }), "touches itself");
}

TEST_CASE_FIXTURE(PartBench, "a sheet stays a sheet, however it is wound, and a tube is open") {
  Facets facets = slab_facets();
  facets.resize(128);
  for (std::size_t k = 0; k < facets.size(); k += 2) std::swap(facets[k][0], facets[k][1]);
  write_facets(facets);
  CHECK(load(job("", bump({}, 1))).spec.mesh.select == Selection::kAll);
  for (const int sides : {4, 24}) {
    write_sheet("m.obj", sides + 1, 3, [](double u, double v) {
      return Vec3{std::cos(2 * kPi * u), std::sin(2 * kPi * u), 8 * v};
    });
    CHECK_FALSE(is_closed(read_obj(path("m.obj"))));
  }
}

TEST_CASE_FIXTURE(PartBench, "a slab fails if its top reaches its underside, in any of its files") {
  write_facets(slab_facets());
  CHECK(failures_of(load(job("", bump({20, 20}, -4.99)))) == "");
  for (const double depth : {5.0, 6.0, 1e30})
    CHECK_CONTAINS(failures_of(load(job("", bump({20, 20}, -depth)))), "through the wall");
  CHECK_CONTAINS(failures_of(load(job("", R"("field": {"offset": -9})"))), "through the wall");
  CHECK_CONTAINS(failures_of(load(job(R"(, "select": "all", "wrap": "none")",
                                      R"("field": {"mode": "replace"})"))),
                 "collapses");
  for (const double depth : {4.0, 6.0}) {
    const Design design = load(job("", bump({20, 20}, -depth)));
    Mesh other = displace(design, design.start);
    other.positions.push_back({});
    Notes verdict;
    judge_shape(design, other, verdict);
    CHECK(verdict.failures.size() == (depth > 5 ? 1 : 0));
  }
}

TEST_CASE_FIXTURE(PartBench, "bodies may overlap where they did, but not anew") {
  const auto with_block = [&](double lift) {
    Facets facets = slab_facets(17);
    for (auto facet : slab_facets(3)) {
      for (Vec3& p : facet) p = Vec3{14.1, 14.2, lift} + 0.3 * p;
      facets.push_back(facet);
    }
    write_facets(facets);
    return failures_of(load(job("", bump({8, 20}, 3))));
  };
  CHECK(with_block(4.5) == "");
  CHECK(with_block(9) == "");
  CHECK_CONTAINS(with_block(5.2), "passes through itself");
}

TEST_CASE_FIXTURE(PartBench, "a cylinder's axis is fitted to its wall, and a result states it") {
  for (const Vec3& along : {Vec3{0, 0, 1}, unit({0, -0.26, 0.97}), unit({0.8, 0.5, -0.4})}) {
    // These are a tube, a cone, a panel, and a panel of long facets as CAD programs make them.
    for (const auto& [arc, taper, rows] :
         {std::tuple{2 * kPi, 0.0, 21}, {2 * kPi, 4.0, 21}, {0.9, 0.0, 21}, {0.9, 0.0, 2}}) {
      INFO(along[0], " ", along[1], " ", arc, " ", taper, " ", rows);
      const Vec3 first = unit(cross(cross(along, {1, 1, 0}), along));
      const Vec3 through = 7 * first;
      write_sheet("m.obj", 41, rows, [&, arc = arc, taper = taper](double u, double v) {
        return through + 60 * v * along +
               (20 + taper * v) *
                   (std::cos(arc * u) * first + std::sin(arc * u) * cross(along, first));
      });
      const Design design = load(job(R"(, "wrap": "cylinder")", bump({0, 30}, 1)));
      const Chart& chart = design.wrap->chart;
      CHECK(chart.scale == doctest::Approx(20 + taper / 2).epsilon(1e-3));
      double worst = 0;
      for (std::size_t i = 0; i < chart.sources.size(); ++i)
        worst =
            strict_max(worst, std::abs(chart.flat.positions[i][1] -
                                       dot(design.wrap->part.positions[chart.sources[i]], along)));
      CHECK(worst < 0.01);
    }
  }
  run("apply", job(R"(, "wrap": "cylinder", "refine": {"edge": 3})", R"("field": {"offset": 1})"));
  CHECK(read_json("o/result.json")["mesh"]["axis"].contains("direction"));
  REQUIRE(shell("bumpfit apply o/result.json -o p").status == 0);
  CHECK(read("p/surface.obj") == read("o/surface.obj"));
  CHECK_FALSE(read_config(path("o/result.json"), {path("m.obj").string(), {}, {}, {}}).mesh.axis);

  write_sheet("m.obj", 9, 3, [](double u, double v) {
    return Vec3{20 * std::cos(u - 0.5), 20 * std::sin(u - 0.5), 30 * v};
  });
  const Point old =
      std::get<Point>(load(old_job(R"(, "wrap": "cylinder", "up": "z")")).spec.mesh.axis.value());
  CHECK(length(old - Point{10 + 10 * std::cos(0.5), 0}) < 1e-4);
}

TEST_CASE_FIXTURE(PartBench, "what would flatten a curved mesh is named, unless wrap is none") {
  write_sheet("m.obj", 9, 9, [](double u, double v) {
    return Vec3{40 * u, 40 * v, 8 * std::sin(3 * u)};
  });
  const std::string replace = R"("field": {"mode": "replace"})";
  CHECK_CONTAINS(error_of([&] { load(job("", replace)); }), "set mesh.wrap");
  CHECK(failures_of(load(job(R"(, "wrap": "none")", replace))) == "");
  CHECK(load(old_job("", R"(, "mode": "replace")")).spec.mesh.refuses_wrap);
  write_facets(slab_facets());
  CHECK(error_of([&] { load(job("", replace)); }) == "no error");
}

TEST_CASE_FIXTURE(PartBench, "a design that is put beside its part fails") {
  write_facets(slab_facets());
  const auto placed = [&](const std::string& place) {
    return failures_of(load(job("", R"("field": {"radius": 3, "amplitude": 1, "profile": "cosine"},
        "bumps": [[0, 0], [10, 0], [20, 0]], "place": )" +
                                        place)));
  };
  CHECK(placed("{}") == "");
  CHECK_CONTAINS(placed(R"({"center": [38, 20]})"), "33% of the design lies beside");
  CHECK_CONTAINS(placed(R"({"center": [22.5, 22.5], "scale": 0.01})"), "no vertex");
  CHECK_CONTAINS(failures_of(load(job("", bump({200, 0}, 1)))), "100% of the design");
  const auto row_from = [&](int first) {
    std::string bumps;
    for (int k = 0; k < 20; ++k) bumps += fmt::format("[{}, 20],", first + 5 * k);
    return failures_of(
        load(job("", R"("field": {"radius": 3, "amplitude": 1}, "bumps": [)" + bumps + "]")));
  };
  CHECK(row_from(-30) == "");
  CHECK_CONTAINS(row_from(30), "85% of the design");
}

TEST_CASE_FIXTURE(PartBench, "a tall cloud has z up, and a cloud that lies flat in y has y") {
  for (const auto& [up, height] : {std::pair{Axis::kZ, 90.0}, {Axis::kY, 3.0}}) {
    Mesh cloud = make_grid({{30, 20}, {-15, -10}, 31, 21}, up, false);
    for (Vec3& p : cloud.positions)
      p[component(up)] = height * std::exp(-std::pow(length(plane_point(p, up)) / 8, 2));
    CHECK(choose_up(cloud, false) == up);
  }
}

TEST_CASE_FIXTURE(PartBench, "numbered groups of an old result are listed") {
  write("m.obj", "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\ng Part#1\nf 1 2 3\ng Part#2\nf 1 3 4\n");
  const std::string keys = R"(, "select": {"group": "Part"})";
  CHECK(load(old_job(keys)).spec.mesh.groups == std::vector<std::string>{"Part#1", "Part#2"});
  CHECK_CONTAINS(error_of([&] { load(job(keys, R"("bumps": [])")); }), "has no group");
}

TEST_CASE_FIXTURE(PartBench, "nothing but materials is copied from a file that mtllib names") {
  write("own notes/list.txt", "secret\nKd secret\n");
  write("own notes/a.mtl", "# secret\nnewmtl a\nKd 1 0 0\nsecret line\n");
  write("m.obj",
        "mtllib own notes/list.txt\nmtllib own notes/a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  Mesh mesh = read_obj(path("m.obj"));
  CHECK(relink_materials(mesh, path("m.obj"), path("o"), notes) ==
        std::map<std::string, std::string>{{"surface-materials-1.mtl", "newmtl a\nKd 1 0 0\n"}});
}

TEST_CASE_FIXTURE(PartBench, "a 3MF is read with its unit, its components and their transforms") {
  const std::string leaf = R"(<model><resources><object id="1" name="leaf"><mesh><vertices>
      <vertex x="0" y="0" z="0"/><vertex x="2" y="0" z="0"/><vertex x="0" y="1" z="0"/></vertices>
      <triangles><triangle v1="0" v2="1" v3="2"/></triangles></mesh></object></resources></model>)";
  const auto read_with = [&](const std::string& attributes, const std::string& component) {
    write_3mf(fmt::format(R"(<model {}><resources><object id="1"><components><component {}/>
      </components></object></resources><build><item objectid="1"/>
      <item objectid="1" transform="0 1 0 1 0 0 0 0 1 0 0 5"/></build></model>)",
                          attributes, component),
              leaf);
    return read_mesh(path("m.3mf"), notes);
  };
  const std::string shifted =
      R"(objectid="1" p:path="/3D/other.model" transform="1 0 0 0 1 0 0 0 1 10 0 0")";
  const Mesh mesh = read_with(R"(unit="inch")", shifted);
  CHECK(mesh.positions ==
        std::vector<Vec3>{{10, 0, 0}, {12, 0, 0}, {10, 1, 0}, {0, 10, 5}, {0, 12, 5}, {1, 10, 5}});
  CHECK(area_normal(mesh, 1) == area_normal(mesh, 0));
  CHECK(mesh.groups.at("leaf").size() == 2);
  CHECK(mesh.units.plane == 0.0254);
  CHECK(read_with("", shifted).units.height == 1e-3);
  const auto refused = [&](const std::string& attributes, const std::string& component) {
    return error_of([&] { read_with(attributes, component); });
  };
  CHECK_CONTAINS(refused("", R"(objectid="1")"), "contain themselves");
  CHECK_CONTAINS(refused("", R"(objectid="2")"), "uses object \"2\"");
  CHECK_CONTAINS(refused("", R"(objectid="1" p:path="/../m.obj")"), "is missing");
  CHECK_CONTAINS(refused(R"(unit="yard")", shifted), "\"yard\"");
  CHECK_CONTAINS(refused(R"(xmlns:b="x/beamlattice/" requiredextensions="b")", shifted), "lattice");
  CHECK_CONTAINS(refused("<", shifted), "is not XML");
  CHECK_CONTAINS(error_of([&] { read_mesh(write("m.3mf", "PK"), notes); }), "not a zip archive");
}

TEST_CASE_FIXTURE(PartBench, "a mesh that is not read is refused by its format's name") {
  for (const auto& [file, text, name] : std::vector<std::array<std::string, 3>>{
           {"a.glb", "glTF", "GLB"},
           {"a.STP", "ISO-10303-21;", "STEP"},
           {"a.off", "# a\nOFF\n", "OFF"},
           {"a.obj", "ISO-10303-21;", "STEP"},
           {"b.obj", "v 0 0 0\nsurf 0 1 0 1 1\n", "free-form"}}) {
    const std::filesystem::path written = write(file, text);
    CHECK(is_mesh_file(written));
    CHECK_CONTAINS(error_of([&] { read_mesh(written, notes); }), name);
  }
}

}  // namespace bumpfit::test
