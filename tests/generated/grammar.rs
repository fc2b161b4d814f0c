//! Reads `grammar.txt`, whose opening lines explain it.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::types::Type;

/// By a section's name and a type's family, or "" for all types. A template stands there as often as its weight says.
static SECTIONS: LazyLock<HashMap<(&str, &str), Vec<&str>>> = LazyLock::new(|| {
    let text = std::fs::read_to_string(crate::folder().join("grammar.txt")).unwrap().leak();
    let (mut sections, mut heading) = (HashMap::<_, Vec<_>>::new(), ("", ""));
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
        if let Some(inside) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            heading = inside.split_once(": ").unwrap_or((inside, ""));
            continue;
        }
        let (weight, template) = line.split_once(' ').unwrap_or((line, ""));
        for family in heading.1.split(' ') {
            let copies = std::iter::repeat_n(template, weight.parse().expect("a weight is a number"));
            sections.entry((heading.0, family)).or_default().extend(copies);
        }
    }
    sections
});

pub fn templates(section: &str, subject: Type) -> Vec<&'static str> {
    let sections = SECTIONS.iter().filter(|(key, _)| key.0 == section);
    let of = |family: &str| sections.clone().find(|(key, _)| key.1 == family).map_or(&[][..], |(_, lines)| lines);
    [of(""), of(subject.family())].concat()
}
