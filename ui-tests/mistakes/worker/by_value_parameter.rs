#[graceful::worker(every = "1m")]
async fn sweep(_name: String) {}

fn main() {}
