"""The theme, font, scale and language of one run of a desktop program."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from grounding.synth.recipe import Recipe

_FONTS = ("DejaVu Sans", "Cantarell", "Liberation Sans", "Open Sans", "Inter", "Roboto", "Lato")
_POINT_SIZES = (8.25, 9, 9, 9, 9.75, 9.75, 10.5, 11.25)
_SCALES = (1, 1, 1, 1, 1, 1, 1.25, 1.25, 1.5, 2)
# Qt reads its font, icon theme and palette from this file when XDG_CURRENT_DESKTOP is KDE.
_KDE_GLOBALS = "[General]\nfont={font},{point_size}\n[Icons]\nTheme={icon_theme}\n"
_KDE_COLORS = "".join(
    f"[Colors:{group}]\nBackgroundNormal={{{background}}}\nForegroundNormal={{text}}\n"
    for group, background in (("Window", "window"), ("Button", "window"), ("View", "view"))
)
_FONTCONFIG = """<fontconfig><match target="font">
<edit name="rgba" mode="assign"><const>{subpixel_order}</const></edit>
<edit name="hintstyle" mode="assign"><const>hintslight</const></edit>
</match></fontconfig>"""


@dataclass(frozen=True)
class Appearance:
    gtk_theme: str
    qt_style: str
    icon_theme: str
    locale: str
    font: str
    point_size: float
    scale: float
    subpixel_order: str

    @classmethod
    def sample_from(cls, recipe: Recipe, rng: random.Random) -> Self:
        choices = (recipe.gtk_themes, recipe.qt_styles, recipe.icon_themes, recipe.locales, recipe.fonts or _FONTS)
        gtk_theme, qt_style, icon_theme, locale, font = map(rng.choice, choices)
        subpixel_order = rng.choice(("none", "none", "rgb"))
        point_size, scale = rng.choice(_POINT_SIZES), rng.choice(_SCALES)
        return cls(gtk_theme, qt_style, icon_theme, locale, font, point_size, scale, subpixel_order)

    @property
    def font_pixel_size(self) -> float:
        return self.point_size * self.scale * 96 / 72

    def write_settings(self, home_directory: Path) -> dict[str, str]:
        """Write the GTK 2, GTK 3 and Qt settings under `home_directory`, and return their environment variables."""
        gtk_scale = int(self.scale)  # GTK scales widgets by integers only; the remainder goes into the font size
        is_dark = "dark" in self.gtk_theme.lower()
        gtk2_theme = self.gtk_theme.replace(":", "-")
        colors = ("49,54,59", "35,38,41", "239,240,241") if is_dark else ("240,240,240", "255,255,255", "20,20,20")
        files = {
            ".config/gtk-3.0/settings.ini": (
                f"[Settings]\ngtk-font-name={self.font} {self.point_size * self.scale / gtk_scale}\n"
                f"gtk-icon-theme-name={self.icon_theme}\ngtk-enable-animations=0\ngtk-cursor-blink=0\n"
                f"gtk-menu-images={int(self.icon_theme != 'Adwaita')}\ngtk-menu-popup-delay=0\n"
            ),
            ".gtkrc-2.0": (
                f'gtk-font-name="{self.font} {self.point_size * self.scale}"\ngtk-theme-name="{gtk2_theme}"\n'
                f'gtk-icon-theme-name="{self.icon_theme}"\ngtk-cursor-blink=0\ngtk-menu-popup-delay=0\n'
            ),
            ".config/kdeglobals": _KDE_GLOBALS.format(**vars(self))
            + _KDE_COLORS.format(**dict(zip(("window", "view", "text"), colors, strict=True)))
            + "[KDE]\nCursorBlinkRate=0\n",
            ".config/fontconfig/fonts.conf": _FONTCONFIG.format(**vars(self)),
        }
        for name, content in files.items():
            (home_directory / name).parent.mkdir(parents=True, exist_ok=True)
            (home_directory / name).write_text(content, encoding="utf-8")
        return {
            "LANG": f"{self.locale}.UTF-8",
            "GTK_THEME": self.gtk_theme,
            "GDK_SCALE": str(gtk_scale),
            "XDG_CURRENT_DESKTOP": "KDE",
            "KDE_SESSION_VERSION": "5",
            "QT_STYLE_OVERRIDE": self.qt_style,
            "QT_SCALE_FACTOR": str(self.scale),
            "QT_FONT_DPI": "96",
        }
