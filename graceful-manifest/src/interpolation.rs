//! Compose's variables. The machine that builds is not the one that deploys, so only defaults count.

use crate::Error;
use crate::duration::take_while;

const DEEPEST: usize = 16;

/// `text` with each variable's default in its place.
pub fn defaults(mut text: &str) -> Result<String, Error> {
    let (mut filled, mut open) = (String::new(), 0);
    loop {
        filled += take_while(&mut text, |letter| {
            letter != '$' && (letter != '}' || open == 0)
        });
        if let Some(rest) = text.strip_prefix('}') {
            (text, open) = (rest, open - 1);
        } else if let Some(rest) = text.strip_prefix("$$") {
            text = rest;
            filled.push('$');
        } else if let Some(rest) = text.strip_prefix('$') {
            let braced = rest.strip_prefix('{');
            text = braced.unwrap_or(rest);
            let name = take_while(&mut text, |letter| {
                letter.is_ascii_alphanumeric() || letter == '_'
            });
            if name.is_empty() || open == DEEPEST {
                break;
            }
            let default = braced.and(text.strip_prefix(":-").or(text.strip_prefix('-')));
            text = default.ok_or_else(|| {
                format!(
                    "uses `{name}`, which has no default; give it one, as in `${{{name}:-...}}`"
                )
            })?;
            open += 1;
        } else if open == 0 {
            return Ok(filled);
        } else {
            break;
        }
    }
    Err("has a `$` that is not a variable like `${NAME:-default}`".to_owned())
}
