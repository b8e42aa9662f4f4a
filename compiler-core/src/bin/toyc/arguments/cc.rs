//! `cc`'s flags, respelled for clap. Many are long ones with a single dash, or have a value that
//! may be left out.

use std::ffi::OsString;

/// Values, and all that follows `--`, stay as they are.
pub fn respell(
    mut arguments: impl Iterator<Item = OsString>,
    takes_value: impl Fn(&str) -> bool,
) -> Vec<OsString> {
    let mut respelled: Vec<OsString> = arguments.next().into_iter().collect();
    while let Some(mut argument) = arguments.next() {
        if argument == "--" {
            respelled.extend([argument].into_iter().chain(arguments));
            break;
        }
        if argument == "-U" {
            argument.push(arguments.next().unwrap_or_default());
        }
        match argument.to_str().and_then(respelling) {
            Some(flags) if flags.is_empty() => continue,
            Some(flags) => respelled.extend(flags.into_iter().map(OsString::from)),
            None => respelled.push(argument),
        }
        if let Some(flag) = respelled.last_mut().filter(|it| it.to_str().is_some_and(&takes_value))
            && let Some(value) = arguments.next()
        {
            flag.push("=");
            flag.push(value);
        }
    }
    respelled
}

/// None if clap takes it as it is.
fn respelling(flag: &str) -> Option<Vec<String>> {
    let one = match flag {
        "-W" | "-P" | "-pedantic" | "-pedantic-errors" | "-ansi" | "-pipe" => {
            return Some(Vec::new());
        }
        _ if flag.starts_with("-std=") || flag.starts_with("--std=") => return Some(Vec::new()),
        _ if let Some(flags) = flag.strip_prefix("-Wp,") => {
            let flags = flags.replace("-MD,", "-MD,-MF").replace("-MMD,", "-MD,-MF");
            let each = flags.split(',').map(|it| respelling(it).unwrap_or(vec![it.to_owned()]));
            return Some(each.flatten().collect());
        }
        "-O" => "-O1".into(),
        "-emit-llvm" => "--emit-llvm".into(),
        "-fsyntax-only" => "--syntax-only".into(),
        "-g1" | "-g2" | "-g3" | "-ggdb" | "-ggdb3" | "-gdwarf" | "-gdwarf-5" => "-g".into(),
        "-g0" => "--no-debug-info".into(),
        "-static" | "-pie" | "-no-pie" | "-s" | "-rdynamic" | "-pthread" => {
            format!("--for-linker={flag}")
        }
        // One list holds both -D and -U, since their order matters.
        _ if flag.starts_with("-U") => format!("-D={flag}"),
        _ if let Some((name @ ("-MF" | "-MT" | "-MQ"), value)) = flag.split_at_checked(3)
            && !value.is_empty() =>
        {
            format!("-{name}={value}")
        }
        _ if flag.starts_with("-M") => format!("-{flag}"),
        _ => format!("-I{}", flag.strip_prefix("-isystem").or(flag.strip_prefix("-iquote"))?),
    };
    Some(vec![one])
}
