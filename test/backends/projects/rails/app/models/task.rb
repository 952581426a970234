class Task < ApplicationRecord
  belongs_to :project, optional: true
  has_and_belongs_to_many :tags
  validates :title, presence: true
  validates :body, length: { maximum: 100 }

  def as_json(options = nil)
    super.merge("tag_ids" => tag_ids)
  end
end
