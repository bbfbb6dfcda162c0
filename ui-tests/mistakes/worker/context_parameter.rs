#[graceful::worker(every = "1m")]
async fn sweep(_context: graceful::Context) {}

fn main() {}
