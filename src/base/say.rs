//! Messages on stderr. The standard macros panic once nobody reads them, which must not end a write
//! or a server.

macro_rules! say {
    ($($text:tt)*) => {{
        let _ = std::io::Write::write_all(&mut std::io::stderr(), format!($($text)*).as_bytes());
    }};
}

macro_rules! say_line {
    ($($text:tt)*) => {
        say!("{}\n", format_args!($($text)*))
    };
}
