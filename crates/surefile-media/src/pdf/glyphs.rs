//! Collecting the characters that a page draws, visibly or not, and where.

use std::collections::HashSet;

use hayro::hayro_interpret::font::{self, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps, InterpreterCache,
    InterpreterSettings, SoftMask, TransformExt, interpret_page,
};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo::{BezPath, Line, PathSeg, Point, Rect, Shape, Vec2};
use unicode_normalization::UnicodeNormalization;

use super::font_facts::PageFonts;

/// Stands for a glyph whose character is unknown. Leaving it out could drop a minus sign unnoticed.
pub(super) const UNKNOWN: &str = "\u{FFFD}";
/// Far more ruling lines than a table has. A page with more is a drawing.
const MAX_LINES: usize = 10_000;
/// In points. A filled shape that is thinner is a line.
const THICKEST_LINE: f64 = 2.5;
/// A glyph's own coordinates run from 0 to this.
const EM: f64 = 1000.0;
/// Far more than a page that people read has.
const MAX_GLYPHS: usize = 500_000;

/// A character, in coordinates that are turned so that it runs along x and later lines lie at greater y.
#[derive(Clone, Debug)]
pub(super) struct Glyph {
    pub(super) text: String,
    /// The angle that it is written at, in steps of five degrees.
    pub(super) direction: i32,
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) baseline: f64,
    pub(super) size: f64,
}

pub(super) struct Found {
    /// In the order of drawing.
    pub(super) glyphs: Vec<Glyph>,
    /// The straight lines, any of which may separate the cells of a table.
    pub(super) lines: Vec<Line>,
    /// Whether any glyph is [`UNKNOWN`].
    pub(super) has_unknown: bool,
    /// Whether any glyph's character was guessed from its code.
    pub(super) has_guesses: bool,
    fonts: PageFonts,
    page: Rect,
    /// The glyphs drawn so far. Some programs fake a bold face by drawing each twice, and the copy is dropped.
    drawn: HashSet<(String, i64, i64)>,
}

pub(super) fn of_page<'a>(
    page: &Page<'a>,
    fonts: PageFonts,
    cache: &InterpreterCache<'a>,
    settings: &InterpreterSettings,
) -> Found {
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let mut found = Found {
        glyphs: Vec::new(),
        lines: Vec::new(),
        has_unknown: false,
        has_guesses: false,
        fonts,
        page: bounds,
        drawn: HashSet::new(),
    };
    let mut context =
        Context::new(page.initial_transform(true).to_kurbo(), bounds, cache, page.xref(), settings.clone());
    interpret_page(page, &mut context, &mut found);
    // In scripts that are shaped, a font gives all of a cluster's characters to one glyph, and none to the others.
    let is_shaped = |character| matches!(character, '\u{590}'..='\u{109F}' | '\u{1780}'..='\u{17FF}');
    let shaped: usize = found.glyphs.iter().map(|glyph| glyph.text.matches(is_shaped).count()).sum();
    let unknown = found.glyphs.iter().filter(|glyph| glyph.text == UNKNOWN).count();
    found.has_unknown = unknown > shaped;
    if !found.has_unknown {
        found.glyphs.retain(|glyph| glyph.text != UNKNOWN);
    }
    found
}

impl Found {
    /// `along` spans one em in the direction of writing, and `size` is an em across it.
    fn add(&mut self, text: String, origin: Point, along: Vec2, size: f64, advance: f64) {
        let is_on_page =
            self.page.inflate(size, size).contains(origin) && size.is_normal() && along.hypot().is_normal();
        if !is_on_page || self.glyphs.len() == MAX_GLYPHS {
            return;
        }
        let cell = |at: f64| (at / (0.08 * size)).round() as i64;
        let (x, y) = (cell(origin.x), cell(origin.y));
        let is_copy = !text.trim().is_empty()
            && [x - 1, x, x + 1].iter().any(|&x| self.drawn.contains(&(text.clone(), x, y)));
        if is_copy {
            return;
        }
        self.drawn.insert((text.clone(), x, y));
        let direction = ((along.atan2().to_degrees() / 5.0).round() as i32).rem_euclid(72);
        let axis = axis_of(direction);
        let left = origin.to_vec2().dot(axis);
        let (right, baseline) = (left + advance * along.hypot(), axis.cross(origin.to_vec2()));
        self.glyphs.push(Glyph { text, direction, left, right, baseline, size });
    }

    fn text_of(&mut self, glyph: &font::Glyph<'_>, width: f32) -> String {
        let text: String = match glyph.as_unicode() {
            Some(BfString::Char(character)) => plain(character).collect(),
            Some(BfString::String(text)) => text.chars().flat_map(plain).collect(),
            None => String::new(),
        };
        if !text.is_empty() {
            return text;
        }
        if let Some(recovered) = self.fonts.recover_text(glyph, width) {
            self.has_guesses |= recovered.is_guess;
            let text: String = recovered.text.chars().flat_map(plain).collect();
            if !text.is_empty() {
                return text;
            }
        }
        let is_blank = match glyph {
            // Glyph 0 is what a font shows for a character that it lacks.
            font::Glyph::Outline(outline) => outline.glyph_id().to_u32() != 0 && outline.outline().is_empty(),
            font::Glyph::Type3(_) => false,
        };
        if is_blank { " " } else { UNKNOWN }.into()
    }
}

/// The unit vector of a [`Glyph::direction`].
pub(super) fn axis_of(direction: i32) -> Vec2 {
    Vec2::from_angle(f64::from(5 * direction).to_radians())
}

impl<'a> Device<'a> for Found {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        for glyph in run.glyphs() {
            let advance = match &**glyph {
                font::Glyph::Outline(outline) => outline.advance_width(),
                font::Glyph::Type3(drawn) => drawn.advance_width(),
            };
            let width = advance.unwrap_or(EM as f32 / 2.0);
            let text = self.text_of(glyph, width);
            let em = EM * self.fonts.scale_of(glyph, width);
            let place = props.transform * glyph.transform();
            let origin = place * Point::ZERO;
            let (across, up) = (place * Point::new(em, 0.0) - origin, place * Point::new(0.0, em) - origin);
            match run.writing_mode() {
                WritingMode::Vertical => self.add(text, origin, -up, across.hypot(), 1.0),
                _ => self.add(text, origin, across, up.hypot(), f64::from(width) / em),
            }
        }
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        let is_line = match mode {
            DrawMode::Stroke(_) | DrawMode::FillAndStroke(..) => true,
            DrawMode::Fill(_) => {
                props.transform.transform_rect_bbox(path.bounding_box()).size().min_side() < THICKEST_LINE
            }
            DrawMode::Invisible => false,
        };
        if is_line {
            let lines = path.segments().filter_map(|segment| match segment {
                PathSeg::Line(line) => Some(props.transform * line),
                _ => None,
            });
            self.lines.extend(lines.take(MAX_LINES - self.lines.len()));
        }
    }

    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}

/// Ligatures, shaped Arabic and radicals become the letters that one would type, and every kind of space a space.
fn plain(character: char) -> impl Iterator<Item = char> {
    let is_shaped =
        matches!(character, '\u{2F00}'..='\u{2FDF}' | '\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}');
    let character = if character.is_whitespace() { ' ' } else { character };
    let unshaped = is_shaped.then(|| std::iter::once(character).nfkc()).into_iter().flatten();
    unshaped.chain((!is_shaped && !character.is_control() && character != '\u{FFFD}').then_some(character))
}
