//! Parts of messages.

/// The candidate that `name` is most likely a slip for, if any is close enough.
pub fn closest_name<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST_COMPARED: usize = 100;
    let allowed = name.chars().count() / 3;
    candidates
        .filter(|other| {
            name.len() <= LONGEST_COMPARED && other.len().abs_diff(name.len()) <= allowed
        })
        .map(|other| (strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase()), other))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, other)| other)
}

/// "1 argument", "2 arguments".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
