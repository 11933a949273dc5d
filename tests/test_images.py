"""Images, made and judged by Pillow."""

import io
import json
import random
import re
import struct
import zlib

import pytest
from conftest import memory_cap
from PIL import Image, ImageChops, ImageDraw, ImageOps, ImageStat


def card(size=(96, 64)):
    """A different colour in each corner, so that any turn or flip shows."""
    corners = Image.new("RGB", (2, 2))
    corners.putdata([(220, 30, 30), (30, 200, 30), (30, 30, 220), (240, 240, 240)])
    return corners.resize(size, Image.Resampling.NEAREST)


def encoded(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def distance(picture, expected):
    assert picture.size == expected.size
    return max(ImageStat.Stat(ImageChops.difference(picture.convert("RGB"), expected.convert("RGB"))).mean)


def show(site, data, *settings):
    site.file("picture", data)
    return site.serve(".", *(word for setting in settings for word in ("--set", setting))).look("picture")


@pytest.mark.parametrize("format", ["PNG", "JPEG", "GIF", "WEBP"])
def test_one_that_fits_goes_out_as_it_is(site, format):
    data = encoded(card(), format)
    text, [picture] = show(site, data)
    assert picture.info["bytes"] == data and text.upper() == f"[{format} IMAGE, 96X64]"


@pytest.mark.parametrize(
    "format, mode, options",
    [
        ("BMP", "RGB", {}),
        ("BMP", "P", {}),
        ("TIFF", "RGB", {"compression": "tiff_lzw"}),
        ("TIFF", "CMYK", {}),
        ("TIFF", "P", {}),
        ("ICO", "RGB", {}),
        ("JPEG", "CMYK", {}),
        ("ICO", "RGBA", {"sizes": [(64, 64)]}),
    ],
)
def test_other_forms_are_converted(site, format, mode, options):
    original = card((64, 64)).convert(mode)
    _, [picture] = show(site, encoded(original, format, **options))
    assert picture.mode == "RGB" and distance(picture, original) < 8


def test_sixteen_bits_are_scaled_and_not_clipped(site):
    _, [picture] = show(site, encoded(Image.new("I;16", (8, 8), 0x8000), "PNG"))
    assert picture.mode == "L" and abs(picture.getpixel((0, 0)) - 128) <= 1


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_it_comes_back_upright(site, format):
    server = site.serve(".")
    for orientation in range(2, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        upright = ImageOps.exif_transpose(
            Image.open(site.file("picture", encoded(card(), format, exif=exif)))
        )
        text, [picture] = server.look("picture")
        assert distance(picture, upright) < 12 and "{}x{}".format(*upright.size) in text


def test_so_does_a_webp_whose_exif_has_the_prefix_of_a_jpeg(site):
    exif = Image.Exif()
    exif[0x0112] = 6
    # Pillow takes one prefix off.
    data = encoded(card(), "WEBP", exif=b"Exif\0\0" + exif.tobytes())
    assert b"Exif\0\0" in data and show(site, data)[1][0].size == (64, 96)


def test_twelve_bits_in_sixteen_are_not_dark(site):
    ramp = Image.frombytes("I;16", (4, 1), struct.pack("<4H", 0, 1365, 2730, 4095))
    text, [picture] = show(site, encoded(ramp, "PNG"))
    assert picture.tobytes() == bytes([0, 85, 170, 255]) and "values, 0 to 4095, are stretched" in text


def test_a_rare_form_of_jpeg_is_not_called_damaged(site):
    text, _ = show(site, encoded(card(), "JPEG").replace(b"\xff\xc0", b"\xff\xc9", 1))
    assert text.startswith("error[binary]") and "arithmetic coding" in text


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP"])
def test_an_animation_gives_its_first_frame(site, format):
    frames = {"save_all": True, "append_images": [ImageOps.invert(card())]}
    text, [picture] = show(site, encoded(card(), format, **frames))
    assert (
        "first frame" in text
        and not getattr(picture, "is_animated", False)
        and distance(picture, card()) < 12
    )


@pytest.mark.parametrize("width", [400, 1700])
@pytest.mark.parametrize("ink", [0, 255])
def test_text_on_transparency_stays_visible(site, ink, width):
    clear = Image.new("RGBA", (width, 40), (ink, ink, ink, 0))
    ImageDraw.Draw(clear).text((5, 5), "label", fill=(ink, ink, ink, 255), font_size=24)
    _, [picture] = show(site, encoded(clear, "PNG"))
    darkest, lightest = picture.convert("L").getextrema()
    assert lightest - darkest > 150


def test_a_screenshot_is_shrunk_without_loss_to_compression(site):
    screen = Image.new("RGB", (2400, 300), "white")
    ImageDraw.Draw(screen).text((10, 10), "error: no such file or directory " * 9, fill="navy", font_size=16)
    text, [picture] = show(site, encoded(screen, "PNG"))
    assert text == "[PNG image, 2400x300, shown at 1568x196]" and picture.format == "PNG"
    assert distance(picture, screen.resize(picture.size, Image.Resampling.LANCZOS)) < 0.5


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("size", [(1569, 2), (1601, 1599), (3, 1571), (9001, 37), (60_000, 5), (5, 2000)])
def test_shrinking_keeps_the_colours_in_any_shape(site, mode, size):
    plain = Image.new("RGB", size, (200, 90, 30)).convert(mode)
    _, pictures = show(site, encoded(plain, "PNG"))
    assert pictures and all(distance(picture, plain.resize(picture.size)) <= 1 for picture in pictures)


def test_noise_fits_the_bytes_and_the_tokens(site):
    data = encoded(Image.frombytes("RGB", (700, 700), random.Random(1).randbytes(3 * 700 * 700)), "PNG")
    assert show(site, data)[1][0].size == (700, 700)
    width, height = show(site, data, "max_tokens=300")[1][0].size
    assert 200 < width * height / 750 < 280
    assert show(site, encoded(card((4000, 1)), "PNG"))[1][0].size == (1568, 1)


def test_without_vision_it_is_described(site):
    assert show(site, encoded(card(), "BMP"), "images=false") == (
        "[BMP image, 96x64; pictures are turned off]",
        [],
    )


def test_a_repeat_is_a_stub_and_no_text_goes_over_it(site):
    site.file("a.txt", encoded(card(), "PNG"))
    server = site.serve(".")
    assert [len(server.look("a.txt")[1]) for _ in range(3)] == [1, 0, 1]
    assert server.call("write", file_path="a.txt", content="x").startswith("error[binary]")
    for name, content in [("a.svg", "<svg/>"), ("a.gif", "GIF89a is a format"), ("a.png", "404")]:
        site.file(name, content)
        assert server.call("read", file_path=name).startswith(f"1\t{content}")


def test_a_cut_off_file_is_never_passed_on(site):
    noise = Image.frombytes("RGB", (80, 80), random.Random(2).randbytes(3 * 80 * 80))
    server = site.serve(".", preexec_fn=memory_cap)
    forms = [(format, {}) for format in ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "ICO")]
    for format, options in [*forms, ("JPEG", {"progressive": True}), ("WEBP", {"lossless": True})]:
        data = encoded(noise, format, **options)
        for share in (0.02, 0.5, 0.95):
            site.file("picture", data[: int(len(data) * share)])
            assert server.look("picture")[0].startswith("error[corrupt]"), (format, options, share)


def test_a_picture_is_deleted_once_shown_and_what_cannot_be_shown_has_a_way_out(site):
    whole, server = encoded(card(), "PNG"), site.serve(".")
    for name, data in {"whole.png": whole, "cut.png": whole[:60]}.items():
        site.file(name, data)
        assert "with recursive=true" in server.call("delete", file_path=name)
        server.look(name)
        assert server.call("delete", file_path=name).startswith("Deleted") == (name == "whole.png")
    site.file("a.bin", bytes(range(256)))
    for arguments in ({"file_path": "cut.png", "recursive": True}, {"file_path": "a.bin"}):
        assert server.call("delete", **arguments).startswith("error[confirm]")
        assert server.call("delete", **arguments).startswith("Deleted")


def test_what_is_missing_from_a_picture_is_not_passed_over(site):
    jpeg = encoded(Image.effect_noise((160, 160), 60).convert("RGB"), "JPEG")
    assert re.search("corrupt|damaged", show(site, jpeg[: len(jpeg) // 2] + b"\xff\xd9")[0])
    assert "more pages" in show(site, encoded(card(), "TIFF", save_all=True, append_images=[card()]))[0]


def test_a_small_file_that_declares_a_huge_picture(site):
    def png(width, height):
        data = encoded(card(), "PNG")
        header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
        return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]

    jpeg = encoded(card(), "JPEG")
    size = jpeg.index(b"\xff\xc0") + 5
    gif = encoded(card(), "GIF")
    server = site.serve(".", preexec_fn=memory_cap)
    for data in (
        png(100_000, 100_000),
        png(250_000_001, 1),
        jpeg[:size] + b"\xff" * 4 + jpeg[size + 4 :],
        gif[:6] + b"\xff" * 4 + gif[10:],
    ):
        site.file("picture", data)
        assert "limit of 250 megapixels" in server.look("picture")[0]
    site.file("picture", png(15_000, 15_000))
    assert server.look("picture")[0].startswith(("error[corrupt]", "error[too_large]"))


def test_the_command_line_describes_saves_and_carries_it(site):
    data = site.file("a.png", encoded(card(), "PNG")).read_bytes()
    assert "96x64, 1 KB. To save it, add: --picture 1 > FILE.png" in site.run("read", "a.png").stdout
    assert site.run("read", "a.png", "--picture", "1", input=b"", text=False).stdout == data
    assert site.run("read", "a.png", "--picture", "2").returncode == 2
    reply = json.loads(site.run("read", "a.png", "--json", "--agent", "other").stdout)
    assert (reply["kind"], reply["width"], reply["pictures"][0]["media_type"]) == ("image", 96, "image/png")
    assert reply["pictures"][0]["data"].startswith("iVBORw0KGgo")


def test_a_picture_that_was_read_is_still_no_text(site):
    site.file("a.png", encoded(card(), "PNG"))
    server = site.serve(".", "--tools", "filesystem")
    server.request("tools/call", name="read_media_file", arguments={"path": "a.png"})
    assert server.call("read_text_file", path="a.png").startswith("error[binary]")


def striped(width, height):
    """Each row's colour spells its number."""
    column = Image.new("RGB", (1, height))
    column.putdata([(y >> 8, y & 255, 0) for y in range(height)])
    return column.resize((width, height), Image.NEAREST)


def row_of(picture, y):
    high, low, _ = picture.convert("RGB").getpixel((0, y))
    return high << 8 | low


def test_a_region_has_exactly_the_originals_pixels(site):
    original = Image.effect_noise((2000, 1700), 60)
    exif = Image.Exif()
    exif[0x0112] = 6
    original.transpose(Image.ROTATE_90).save(site.root / "turned.png", exif=exif)
    server = site.serve("--set", "dedup=off")
    for region in ("100,900,400,300", "[100, 900, 400.2, 300]", [100, 900, 400, 300]):
        text, [picture] = server.look("turned.png", region=region)
        assert text == "[PNG image, 2000x1700, region 100,900,400,300]"
        assert picture.tobytes() == original.crop((100, 900, 500, 1200)).tobytes()
    assert server.look("turned.png", region="1900,-50,500,100")[0].endswith("region 1900,0,100,50]")
    for region in ("2000,0,10,10", "0,0,0.5,0.5", "1,2,3", "top", "0,0,nan,1"):
        refusal = server.call("read", file_path="turned.png", region=region)
        assert refusal.startswith("error[bad_arguments]") and "2000x1700" in refusal


@pytest.mark.parametrize("max_tokens", [500, 4000])
def test_a_tall_image_comes_in_strips_that_cover_it(site, max_tokens):
    striped(500, 3400).save(site.root / "page.png")
    server = site.serve("--set", f"max_tokens={max_tokens}")
    arguments, covered = {}, 0
    while arguments is not None:
        text, pictures = server.look("page.png", **arguments)
        assert pictures and sum(picture.width * picture.height for picture in pictures) <= 750 * max_tokens
        for picture in pictures:
            assert picture.width == 500 and row_of(picture, 0) <= max(0, covered - 20)
            covered = row_of(picture, picture.height - 1) + 1
        arguments = {"region": text.partition("Next: region=")[2][:-1]} if "Next:" in text else None
    assert covered == 3400


@pytest.mark.parametrize(
    ("name", "head", "form"),
    [
        ("IMG_1.jpg", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC"),
        ("a.png", b"\0\0\0\x1cftypmif1\0\0\0\0mif1avifmiaf", "AVIF"),
        ("a.jxl", b"\xff\x0a\xfa\x7f", "JPEG XL"),
        ("a.psd", b"8BPS\0\1", "Photoshop"),
    ],
)
def test_an_unsupported_format_is_named(site, name, head, form):
    site.file(name, head + bytes(600))
    refusal = site.serve().call("read", file_path=name)
    assert refusal.startswith("error[binary]") and form in refusal and "magick" in refusal


@pytest.mark.parametrize(
    ("extension", "form"), [("avif", "AVIF"), ("jp2", "JPEG 2000"), ("ppm", "Netpbm"), ("tga", "TGA")]
)
def test_what_pillow_saves_in_an_unsupported_format_is_named(site, extension, form):
    striped(64, 64).save(site.root / f"a.{extension}")
    assert f"in {form} format" in site.serve().call("read", file_path=f"a.{extension}")
