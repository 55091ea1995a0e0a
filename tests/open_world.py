"""A server that behaves as the open sources are documented to. It knows nothing of our registry."""

import json
import os
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import parse_qs

import numpy as np
import rasterio
from pyproj import CRS, Transformer
from rasterio import Affine
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

IGH = "+proj=igh +datum=WGS84 +units=m"


def waves(low, high):
    """Return a smooth field between two values."""
    return lambda lon, lat: low + (high - low) * (2 + np.sin(lon * 31) + np.cos(lat * 43)) / 4


def patches(*codes):
    return lambda lon, lat: np.take(codes, (lon * 70 + lat * 90).astype(int) % len(codes))


class World:
    """Files are made when first asked for, whole in size, with values only inside ``box``.

    ``faults`` maps a piece of an address to the replies that it gets first: a status, a body to
    send with 200, or ``"cut"``. ``files`` maps such a piece to a file to serve.
    """

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.box, self.heights = folder, None, waves(500, 1500)
        self.faults, self.files, self.changes, self.fields = {}, {}, {}, {}
        self.sea, self.only_90, self.asked, self.waits, self.sent = (), (), [], [], 0
        handler = type("Handler", (Handler,), {"world": self})
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.address = f"http://127.0.0.1:{self.server.server_port}"
        Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def use_kaghan(self):
        """Serve the real DEM of Kaghan, cut to Copernicus's tiles."""
        self.box = (73.2, 34.35, 73.8, 34.9)
        self.heights = Path(os.environ["LSMLIB_DATA"], "kaghan", "AW3D30.tif")

    def content(self, url, form):
        """Return a body, a file, or None for 404."""
        if own := next((path for piece, path in self.files.items() if piece in url), None):
            return own
        if url.endswith("tileList.txt"):
            return self.tile_list("30" if "90m" in url else "10")
        if url == "overpass-api.de/api/interpreter":
            return json.dumps(self.overpass(form["data"][0])).encode()
        if url.endswith("gem_active_faults_harmonized.geojson"):
            lines = [{"type": "LineString", "coordinates": line} for line in self.lines(2)]
            features = [{"geometry": line, "properties": {"name": "A fault"}} for line in lines]
            return json.dumps({"type": "FeatureCollection", "features": features}).encode()
        if soil := re.search(r"soilgrids/latest/data/(\w+)/(\w+_\d+-\d+cm_mean)\.vrt$", url):
            return self.vrt(soil[2])
        if not (path := self.folder / re.sub(r"\W", "_", url)).exists():
            if not (layout := self.layout(url)):
                return None
            for change in (c for piece, c in self.changes.items() if piece in url):
                layout |= change
            self.write(path, **layout)
        return path

    def layout(self, url):
        def corner(ns, lat, ew, lon):
            return int(lon) * (-1) ** (ew == "W"), int(lat) * (-1) ** (ns == "S")

        def tile(west, north, degrees, cells, **more):
            place = Affine(degrees / cells, 0, west, 0, -degrees / cells, north)
            return {"transform": place, "shape": (cells, cells), "dtype": "uint8", **more}

        name = r"Copernicus_DSM_COG_([13])0_([NS])(\d\d)_00_([EW])(\d{3})_00_DEM"
        if found := re.fullmatch(rf"copernicus-dem-(\d)0m.s3.amazonaws.com/({name})/\2.tif", url):
            (west, south), coarse = corner(*found.groups()[3:]), int(found[3])
            if not self.has(west, south, coarse) or int(found[1]) != 3 * coarse:
                return None
            rows = 3600 // coarse
            columns = rows if abs(south + 0.5) < 50 else rows * 2 // 3
            place = Affine(
                1 / columns, 0, west - 0.5 / columns, 0, -1 / rows, south + 1 + 0.5 / rows
            )
            more = {"dtype": "float32", "field": self.heights, "point": True}
            return {"transform": place, "shape": (rows, columns), **more}
        if found := re.search(r"_(202[01])_v[12]00_([NS])(\d\d)([EW])(\d{3})_(Map|NDVI).tif", url):
            west, south = corner(*found.groups()[1:5])
            if found[6] == "NDVI" and f"/ndvi/{found[1]}/{found[2]}{found[3]}/" in url:
                return tile(west, south + 1, 1, 12_000, field=waves(130, 230), bands=3, nodata=255)
            cover = self.fields.get("cover", patches(10, 30, 60))
            fits = not (west % 3 or south % 3)
            return fits and tile(west, south + 3, 3, 36_000, field=cover, nodata=0)
        if found := re.search(r"(\d)0([NS])_(\d\d)0([EW]).tif", url):
            west, north = corner(found[2], found[1] + "0", found[4], found[3] + "0")
            field = waves(0, 90) if "treecover2000" in url else patches(5, 24, 30, 45, 244)
            return tile(west, north, 10, 40_000, field=field, strips=True)
        if found := re.search(r"io-10m-annual-lulc.*/(\d\d)([C-X])_20\d\d.tif", url):
            crs = CRS.from_epsg(32600 + 100 * (found[2] < "N") + int(found[1]))
            south = 8 * "CDEFGHJKLMNPQRSTUVWX".index(found[2]) - 80
            y = Transformer.from_crs(4326, crs).transform(south + 8.1, 6 * int(found[1]) - 183)[1]
            more = {"dtype": "uint8", "field": patches(2, 5, 11), "crs": crs, "nodata": 0}
            return {"transform": Affine(10, 0, 15e4, 0, -10, y), "shape": (92_000, 70_000), **more}
        if url.endswith("CHELSA_bio12_1981-2010_V.2.1.tif"):
            place = Affine(1 / 120, 0, -180.000138889, 0, -1 / 120, 83.999860415)
            more = {"dtype": "uint16", "field": waves(900, 1500), "nodata": 65_535}
            return {"transform": place, "shape": (20_880, 43_200), **more}
        if found := re.search(r"annual/global/tifs/chirps-v3.0.(\d{4}).tif", url):
            field = self.fields.get("rain", waves(int(found[1]) - 1000, int(found[1]) - 500))
            more = {"dtype": "float32", "field": field, "strips": True}
            return {"transform": Affine(0.05, 0, -180, 0, -0.05, 60), "shape": (2400, 7200), **more}
        if found := re.search(r"cm_mean/tileSG-(\d+)-(\d+).tif", url):
            place = Affine(
                250, 0, -2e7 + 112_500 * int(found[1]), 0, -250, 9e6 - 112_500 * int(found[2])
            )
            field = waves(150, 400) if "clay" in url else lambda x, y: waves(200, 500)(y, x)
            more = {"dtype": "int16", "field": field, "crs": CRS(IGH), "nodata": -32_768}
            return {"transform": place, "shape": (450, 450), **more}
        return None

    def write(self, path, transform, shape, dtype, field, crs=4326, nodata=None, bands=1, **more):
        crs, (west, south, east, north) = CRS(crs), self.box
        blocks = {"blockysize": 1} if more.get("strips") else {"tiled": True}
        blocks |= {} if more.get("strips") else {"blockxsize": 1024, "blockysize": 1024}
        profile = {"crs": crs, "transform": transform, "nodata": nodata, "dtype": dtype, **blocks}
        profile |= {"compress": "deflate", "zlevel": 1, "sparse_ok": True}
        there, back = (
            Transformer.from_crs(*two, always_xy=True) for two in [(4326, crs), (crs, 4326)]
        )
        with rasterio.open(path, "w", "GTiff", *shape[::-1], bands, **profile) as file:
            for turn in (-360, 0, 360) if crs.is_geographic else (0,):
                lon, lat = np.meshgrid(np.linspace(west, east, 65) + turn, [south, north])
                x, y = (lon, lat) if crs.is_geographic else there.transform(lon, lat)
                left, right = np.sort((x.ravel() - transform.c) / transform.a)[[0, -1]] + [-6, 6]
                top, bottom = np.sort((y.ravel() - transform.f) / transform.e)[[0, -1]] + [-6, 6]
                (top, bottom), (left, right) = np.clip(
                    [[top, bottom], [left, right]], 0, np.c_[list(shape)]
                ).astype(int)
                for first in range(top, bottom if left < right else top, 1024):
                    window = Window(left, first, right - left, min(1024, bottom - first))
                    x = transform.c + transform.a * (np.arange(left, right) + 0.5)
                    y = transform.f + transform.e * (np.arange(window.height) + first + 0.5)
                    if isinstance(field, Path):
                        values = warped(field, x, y, transform)
                    elif crs.is_geographic:
                        values = field(*np.broadcast_arrays(x - turn, y[:, None]))
                    else:
                        places = back.transform(*np.meshgrid(x, y))
                        values = field(*np.nan_to_num(places, posinf=0))
                    file.write(values.astype(dtype), min(bands, 2), window=window)
            file.scales = [more.get("scale", 1)] * bands
            file.update_tags(**{"AREA_OR_POINT": "Point"} if more.get("point") else {})

    def has(self, west, south, coarse):
        return (west, south) not in self.sea and (coarse == 3 or (west, south) not in self.only_90)

    def tile_list(self, step):
        names = [
            f"Copernicus_DSM_COG_{step}_{'NS'[y < 0]}{abs(y):02}_00_{'EW'[x < 0]}{abs(x):03}_00_DEM"
            for x in range(-180, 180)
            for y in range(int(self.box[1]) - 2, int(self.box[3]) + 2)
            if self.has(x, y, int(step) // 10)
        ]
        return "\r\n".join(names).encode()

    def vrt(self, name):
        parts = "".join(
            f'<ComplexSource><SourceFilename relativeToVRT="1">./{name}/tileSG-{i}-{j}.tif'
            f'</SourceFilename><DstRect xOff="{450 * i}" yOff="{450 * j}" xSize="450" ySize="450"/>'
            "</ComplexSource>"
            for i in range(356)
            for j in range(20, 110)
        )
        head = f"<SRS>{CRS(IGH).to_wkt()}</SRS><GeoTransform>-2e7,250,0,9e6,0,-250</GeoTransform>"
        return f"<VRTDataset>{head}<VRTRasterBand>{parts}</VRTRasterBand></VRTDataset>".encode()

    def lines(self, count, box=None):
        west, south, east, north = box or self.box
        shares = np.linspace(0, 1, 30)
        return [
            np.c_[
                west + (east - west) * shares, south + (north - south) * (k + shares) / count
            ].tolist()
            for k in range(count)
        ]

    def overpass(self, query):
        south, west, north, east = map(
            float, re.search(r"\(([-\d.,]+)\);out geom;$", query)[1].split(",")
        )
        lines = self.lines(5 if "highway" in query else 3, (west, south, east, north))
        ways = [[{"lon": x, "lat": y} for x, y in line] for line in lines]
        first = round(abs(west - 1) * 1e6)
        elements = [{"type": "way", "id": first + k, "geometry": way} for k, way in enumerate(ways)]
        if "node[" in query:
            tags = {"place": "village", "name": "<b>Kiwai"}
            elements = [
                {"type": "node", "id": first + k, "tags": tags, **w[15]} for k, w in enumerate(ways)
            ]
        return {"osm3s": {"timestamp_osm_base": "2026-12-31T10:00:00Z"}, "elements": elements}


def warped(path, x, y, own):
    place = Affine(own.a, 0, x[0] - own.a / 2, 0, own.e, y[0] - own.e / 2)
    onto = {"crs": "EPSG:4326", "transform": place, "width": len(x), "height": len(y)}
    cubic = rasterio.enums.Resampling.cubic
    with (
        rasterio.open(path) as dem,
        WarpedVRT(dem, resampling=cubic, tolerance=1e-4, **onto) as file,
    ):
        return file.read(1, masked=True).filled(0)


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_GET(self):
        world, url = self.world, self.path[1:]
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        world.asked.append((url, dict(self.headers), form))
        queue = next((own for piece, own in world.faults.items() if piece in url and own), [None])
        if not self.headers["User-Agent"].startswith("lsmlib/"):
            return self.reply(406)
        if isinstance(fault := queue.pop(0), int):
            return self.reply(fault, headers={"Retry-After": "7"} if fault == 429 else {})
        if isinstance(fault, bytes):
            return self.reply(200, fault)
        if (body := world.content(url, form)) is None:
            return self.reply(404)
        status, headers, body = 200, {}, body if isinstance(body, bytes) else body.read_bytes()
        if span := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
            start, last = int(span[1]), min(int(span[2]), len(body) - 1)
            headers = {"Content-Range": f"bytes {start}-{last}/{len(body)}"}
            status, body = 206, body[start : last + 1]
        self.reply(status, body, headers, cut=fault == "cut")

    do_POST = do_GET

    def reply(self, status, body=b"", headers=(), cut=False):
        self.send_response(status)
        for name, value in {**dict(headers), "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.world.sent += len(body)
        self.wfile.write(body[: len(body) // 2] if cut else body)
        self.close_connection = cut

    def log_message(self, *_):
        pass
