//! Spreadsheets: xlsx, xls and ods as text, and setting the cells of an xlsx.
//!
//! [`grid`] has the layout that all three share. Only the reader of xls uses calamine: for the other two it gives
//! no number formats beside formulas, no comments and no positions in the XML, and it fills in every empty cell.

mod address;
mod edit;
mod formula;
mod grid;
mod numbers;
pub(crate) mod ods;
pub(crate) mod xls;
pub(crate) mod xlsx;

pub use edit::{CellChange, CellError, CellValue, CellsSet, set_cells};
pub use grid::{SheetRow, row_lines};
