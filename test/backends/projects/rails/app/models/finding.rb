class Finding < ApplicationRecord
  has_and_belongs_to_many :tags

  def photo=(upload)
    self.photo_bytes = upload&.read
  end

  def as_json(_options = nil)
    photo = photo_bytes && "/api/findings/#{id}/photos/#{Digest::SHA256.hexdigest(photo_bytes)}"
    super(except: :photo_bytes).merge("tag_ids" => tag_ids, "photo" => photo)
  end
end
