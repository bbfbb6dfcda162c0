#[graceful::worker(every = "1m")]
async fn sweep<T>() {}

fn main() {}
