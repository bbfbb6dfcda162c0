//! The lines of a unit file.

pub struct Assignment {
    pub section: String,
    pub key: String,
    pub value: String,
    /// Where it starts, from 1.
    pub line: usize,
}

/// Only a whole line can be a comment. A line that ends in a backslash goes on, past any comments.
pub fn assignments(text: &str) -> Vec<Assignment> {
    let mut lines = text
        .lines()
        .flat_map(|line| line.split('\r'))
        .zip(1..)
        .filter(|(line, _)| !line.trim_ascii_start().starts_with(['#', ';']));
    let (mut section, mut assignments) = (String::new(), Vec::new());
    while let Some((mut part, line)) = lines.next() {
        let mut whole = String::new();
        // A backslash can escape another.
        while (part.len() - part.trim_end_matches('\\').len()) % 2 == 1 {
            whole.extend([&part[..part.len() - 1], " "]);
            part = lines.next().map_or("", |(next, _)| next);
        }
        whole += part;
        let whole = whole.trim_ascii();
        if let Some(name) = whole
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'))
        {
            // Only its first letters can matter, and each assignment takes a copy.
            section = name.chars().take(16).collect();
        } else if let Some((key, value)) = whole.split_once('=') {
            assignments.push(Assignment {
                section: section.clone(),
                key: key.trim_ascii().to_owned(),
                value: value.trim_ascii().to_owned(),
                line,
            });
        }
    }
    assignments
}
