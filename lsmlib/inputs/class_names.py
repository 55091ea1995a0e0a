"""The names of a raster's classes, from its attribute table."""

from xml.etree import ElementTree

from lsmlib.inputs.entries import Source
from lsmlib.inputs.files import files_of
from lsmlib.inputs.vectors import read_attributes


def class_names(source: Source) -> dict[str, str]:
    """Return the name of each class code, from the raster's attribute table if it has one."""
    for file in files_of(source.path):
        table: dict[str, list] = {}
        if file.name.lower().endswith(".vat.dbf"):
            table = read_attributes(file).to_dict("list")
        elif file.name.lower().endswith(".aux.xml"):
            table = _xml_attributes(file.read_bytes(), source.band or 1)
        codes = next((table[name] for name in table if name.lower() == "value"), [])
        for names in table.values():
            if codes and any(isinstance(n, str) and any(map(str.isalpha, n)) for n in names):
                pairs = zip(codes, names, strict=False)
                return {f"{float(c):.0f}": n.strip() for c, n in pairs if isinstance(n, str) and n}
    return {}


def _xml_attributes(xml: bytes, band: int) -> dict[str, list]:
    try:
        element = ElementTree.fromstring(xml).find(f"PAMRasterBand[@band='{band}']")
    except ElementTree.ParseError:
        return {}
    if element is None:
        return {}
    if names := [category.text for category in element.iter("Category")]:
        return {"value": list(range(len(names))), "name": names}
    fields = [field.findtext("Name", "") for field in element.iter("FieldDefn")]
    rows = [[cell.text for cell in row] for row in element.iter("Row")]
    return dict(zip(fields, map(list, zip(*rows, strict=False)), strict=False))
