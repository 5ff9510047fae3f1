//! What a browser meets: `braid ui`, in Chromium and over plain HTTP, and the sign-in of `braid mcp login`.

mod browser;
mod fake_browser;
mod forms;
mod guards;
mod launch;
mod mock_oauth;
mod sign_in;
mod ui;
