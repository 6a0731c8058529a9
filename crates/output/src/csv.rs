//! A table as CSV. Numbers are unscaled, unknown values are empty, and text that a spreadsheet
//! would run as a formula is escaped.

use std::io::{self, Write};

use lltop_model::table::{Table, Value};
use lltop_model::text::printable;

/// The characters that start a formula. East Asian locales also accept the full-width forms.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Writes the rows of `table`, after a row of column names if `with_heading` is set.
pub fn write_table(out: &mut impl Write, table: &Table, with_heading: bool) -> io::Result<()> {
    // Write to a buffer first, because the csv crate hides the kind of an I/O error, such as a
    // closed pipe.
    let mut writer = csv::Writer::from_writer(Vec::new());
    if with_heading {
        let names = table
            .columns
            .iter()
            .map(|column| printable(&column.name).into_owned());
        writer.write_record(names)?;
    }
    for row in &table.rows {
        writer.write_record(row.iter().map(field))?;
    }
    out.write_all(&writer.into_inner().map_err(|error| error.into_error())?)
}

fn field(value: &Value) -> String {
    match value {
        Value::Unknown => String::new(),
        Value::Whole(whole) => whole.to_string(),
        Value::Real(real) if !real.is_finite() => String::new(),
        Value::Real(real) => real.to_string(),
        Value::Text(text) if text.trim_start().starts_with(FORMULA_STARTS) => {
            format!("'{}", printable(text))
        }
        Value::Text(text) => printable(text).into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use lltop_model::table::{Column, Unit};

    use super::*;

    #[test]
    fn formulas_stay_text_and_unknown_is_empty() {
        let table = Table {
            columns: vec![
                Column::new("job", "JOB", Unit::Text),
                Column::new("n\x1b", "N", Unit::Bytes),
            ],
            rows: vec![
                vec!["=1+1".into(), Value::Unknown],
                vec![" @a,b".into(), (-1.5).into()],
                vec!["＝1".into(), Value::Real(f64::NEG_INFINITY)],
                vec!["two\nlines".into(), 4096.into()],
            ],
        };
        let mut out = Vec::new();
        write_table(&mut out, &table, true).unwrap();
        let expected = "job,n\\x1B\n'=1+1,\n\"' @a,b\",-1.5\n'＝1,\ntwo\\x0Alines,4096\n";
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}
