#[graceful::worker(every = "1m")]
async fn sweep(_count: &std::cell::Cell<u8>) {}

fn main() {}
