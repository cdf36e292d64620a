"""Writes small valid inputs to <folder>/<reader>/corpus, most of them with bumpfit itself."""

import io
import json
import struct
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

CONFIGS = Path(__file__).parents[2] / "configs"
PLY = """ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y
property float z\nproperty float s\nproperty float t\nelement face 1
property list uchar int vertex_indices\nend_header\n0 0 0 0 0\n1 0 0 1 0\n0 1 0 0 1\n3 0 1 2\n"""
RELATIONS = '<Relationships><Relationship Target="/m" Type="/3dmodel"/></Relationships>'
MODEL = """<model unit="inch"><resources><object id="1" name="a"><mesh><vertices>
<vertex x="0" y="0" z="0"/><vertex x="1" y="0" z="0"/><vertex x="0" y="1" z="0"/></vertices>
<triangles><triangle v1="0" v2="1" v3="2"/></triangles></mesh></object><object id="2"><components>
<component objectid="1" p:path="/m"/></components></object></resources>
<build><item objectid="2" transform="-1 0 0 0 1 0 0 0 1 5 0 0"/></build></model>"""
X3P = """<p:a><Record1><FeatureType>SUR</FeatureType><Axes>{axes}<Rotation><r11>0</r11></Rotation>
</Axes></Record1><Record3><MatrixDimension><SizeX>3</SizeX><SizeY>2</SizeY><SizeZ>1</SizeZ>
</MatrixDimension>{data}</Record3></p:a>"""
X3P_AXIS = """<C{0}><AxisType>{1}</AxisType><DataType>{2}</DataType><Increment>2e-6</Increment>
<Offset>1</Offset></C{0}>"""
X3P_LINK = """<DataLink><PointDataLink>d</PointDataLink><ValidPointsLink>v</ValidPointsLink>
</DataLink>"""
SDF = """aISO-1.0\nNumPoints = 3\nNumProfiles = 2\nXscale = 1e-6\nYscale = 2,5e-6\nZscale = 1e-9
Compression = 0\nDataType = 5\nCheckType = 0\nNumDataSet = 1\n*\n1 2 BAD\n-32768 5\n6\n*\na\n*"""
TEXTS = {
    "sdf": SDF,
    "obj": "mtllib a b\ng a\nv 0 0 0 1 1 1\nv 1,5 0 \\\n0\nv 0 1 0\nvt 0 0\nvn 0 0 1\nf 1/1/1 -2 3",
    "stl": "solid\nfacet\nouter loop\n" + "vertex 0 1 2\n" * 3 + "endloop\nendfacet\nendsolid",
    "ply": PLY,
    "xyz": "title\nx y z [mm]\n0 0 1\n1 0 nan\n0 1 2e3\n",
    "csv": '# c\ntitle\n;a;b;c\nr;1,5;"2";\ns;1.000,5;#N/A;3\n',
    "asc": "ncols 2\nnrows 2\nxllcorner 0\nyllcenter 0\ncellsize 1\nnodata_value 4\n1 2\n3 4\n",
    "grd": "DSAA\n2 2\n0 1\n0 1\n1 4\n1 2\n3 4\n",
    "ies": "IESNA91\nTILT=INCLUDE\n1 1 0 1\n1 -1 2 2 2 1 2 0 0 0\n1,1,0\n0 90\n0 90\n4 1\n3 0\n",
    "ldt": "a\n1\n3\n4\n90\n2\n" + "1\n" * 36 + "0\n90\n180\n270\n0\n90\n" + "1,5\n" * 6,
    "centers": "name,x,y,amplitude,radius,radius2,angle\na,1,2,,3,4,5\nb,1.5,2\n",
}


def exports(program: str, folder: Path) -> list[tuple[str, bytes]]:
    config = folder / "c.json"
    config.write_text(json.dumps({"mesh": {"grid": {"size": 2, "vertices": [3, 3]}}}))
    for kind in ("png", "npy"):
        export = {"ply": True, "solid": {"thickness": 1}, "heightmap": {"format": kind}}
        command = [program, "apply", str(config), "-o", str(folder / kind), "--set"]
        subprocess.run([*command, f"export={json.dumps(export)}"], check=True, capture_output=True)
    names = {"picture": "png/heightmap.png", "npy": "npy/heightmap.npy"}
    names |= {"stl": "npy/solid.stl", "ply": "npy/surface.ply", "json": "npy/result.json"}
    return [(reader, (folder / name).read_bytes()) for reader, name in names.items()]


def scans() -> list[tuple[str, bytes]]:
    """An X3P is given as its members between zeros, which the fuzzer packs, and once whole."""
    seeds = []
    for kinds, code, size in (("IIA", "I", 2), ("IIA", "F", 4), ("IAA", "L", 4), ("AAA", "D", 8)):
        axes = "".join(X3P_AXIS.format(n, k, code) for n, k in zip("XYZ", kinds, strict=True))
        points = bytes(range(6 * size * kinds.count("A")))
        linked = X3P.format(axes=axes, data=X3P_LINK)
        datum = f"<Datum>{';'.join(['1.5'] * kinds.count('A'))}</Datum>"
        listed = X3P.format(axes=axes, data=f"<DataList>{datum * 5}<Datum/></DataList>")
        archive = io.BytesIO()
        with zipfile.ZipFile(archive, "w") as x3p:
            for name, member in (("main.xml", linked.encode()), ("v", b"="), ("d", points)):
                x3p.writestr(f"a/{name}", member)
        forms = (linked.encode() + b"\0=\0" + points, listed.encode(), archive.getvalue())
        seeds += [("x3p", form) for form in forms]
    for version, count in ((b"bISO-1.0", "H"), (b"bISO-2.0", "I"), (b"bBCR-1.0", "H")):
        header = struct.pack(f"<42s2{count}4d3B", version, 3, 2, 1e-6, 1e-6, 1e-9, -1, 0, 5, 0)
        seeds.append(("sdf", header + bytes(range(48))))
    return seeds


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        seeds = exports(sys.argv[1], Path(scratch))
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as npz:
        npz.writestr("a.npy", dict(seeds)["npy"])
    seeds.append(("npz", archive.getvalue()))
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as model:
        model.writestr("_rels/.rels", RELATIONS)
        model.writestr("m", MODEL)
    seeds.append(("3mf", package.getvalue()))
    seeds += scans()
    seeds += [("checkpoint", struct.pack(f"{n}d", *[0] * n)) for n in range(45, 65)]
    seeds += [(reader, text.encode()) for reader, text in TEXTS.items()]
    seeds += [("json", config.read_bytes()) for config in sorted(CONFIGS.glob("*.json"))]
    for number, (reader, data) in enumerate(seeds):
        corpus = Path(sys.argv[2], reader, "corpus")
        corpus.mkdir(parents=True, exist_ok=True)
        (corpus / f"seed-{number}").write_bytes(data)


if __name__ == "__main__":
    main()
