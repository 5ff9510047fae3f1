//! Colour on a terminal.

/// Makes the terminal obey the escape sequences for colour. Windows's older console would print them as text.
pub fn enable_terminal_colour() {
    #[cfg(windows)]
    anstyle_query::windows::enable_ansi_colors();
}
